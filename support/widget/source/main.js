// Whose conversations this browser holds, kept in step across tabs, and the page's API.

const MAX_CHATS = 4; // each one that is under way holds a socket

const chats = new Map();
let active = new Chat();
let identified = false;

const rememberTab = () => writeTab({ open: panel.open, key: active.key });

function show(chat) {
  if (!active.id && !active.outbox.length) chats.delete(active.key);
  chats.set(chat.key, (active = chat));
  if (chat.id) chat.save({ used: Date.now() });
  if (!chat.attempt) chat.connect();
  const spare = [...chats.values()].filter((other) => other !== chat && !other.outbox.length);
  spare.sort((a, b) => a.withPeople - b.withPeople || a.used - b.used);
  if (chats.size > MAX_CHATS && spare.length) forget(spare[0]);
  warning = null;
  pinned = true;
  open();
}

function drop(chat) {
  chat.end();
  chats.delete(chat.key);
  if (chat === active) active = new Chat();
  chats.set(active.key, active);
}

function forget(chat) {
  drop(chat);
  removeRecord(chat.key);
}

function identityRefused({ code, message }) {
  if (code === "IDENTITY_EXPIRED") tellPage("expired");
  else console.warn(`Counterhand: ${message}`);
}

function becomes(jwt) {
  const customer = subjectOf(jwt);
  const changed = customer !== visitor.customer;
  Object.assign(visitor, { jwt: jwt || null, customer });
  if (!changed) return;
  if (active.customer) input.value = "";
  elsewhere = [];
  warning = drawn = null;
  listing = false;
  slot(list, null, () => null);
  for (const chat of [...chats.values()]) {
    if (chat.customer) drop(chat);
    else if (!chat.id) chat.customer = customer;
    else {
      // A guest's history waits until the server agrees that it is this customer's.
      chat.disconnect();
      chat.hide();
    }
  }
}

// Takes up the conversations in storage, and lets go of those that another tab has removed.
function restore() {
  const records = readRecords();
  for (const chat of [...chats.values()]) if (chat.stored && !records.has(chat.key)) drop(chat);
  for (const [key, record] of records) {
    if (record.customer && record.customer !== visitor.customer) continue;
    const known = chats.get(key);
    if (known && (!record.token || known.token === record.token)) continue;
    const chat = known || new Chat(key, { ...record, stored: true });
    Object.assign(chat, { id: record.id, token: record.token });
    chats.set(key, chat);
    if (!chat.over) chat.connect();
  }
}

function wake() {
  for (const chat of chats.values()) {
    // A closed conversation asks for nothing, except to learn whose a guest's has become.
    const unclaimed = visitor.customer && !chat.customer;
    if (!chat.over || unclaimed || (panel.open && chat === active)) chat.catchUp();
    chat.flush();
  }
  render();
}

function identify(jwt) {
  if (identified && (jwt || null) === visitor.jwt) return;
  becomes(jwt);
  for (const [key, { customer }] of readRecords()) {
    if (customer && customer !== visitor.customer) removeRecord(key);
  }
  restore();
  if (!identified) {
    takeUpLatest();
    // On a phone the chat would cover the page that the customer has just asked for.
    if (active.stored && readTab().open && !PHONE.matches) open({ quiet: true });
  }
  identified = true;
  if (panel.open && !active.id) loadHistory();
  wake();
}

function takeUpLatest() {
  const stored = [...chats.values()].filter((chat) => chat.stored).sort((a, b) => b.used - a.used);
  if (active.id || active.outbox.length || !stored.length) return;
  const latest = stored.find(({ key }) => key === readTab().key) || stored[0];
  if (latest !== active) chats.delete(active.key);
  active = latest;
}

// The tab that heard from the shop last knows best who is signed in. This stores nothing.
const tabs = HOSTED ? null : quietly(() => new BroadcastChannel(PREFIX));

function announce(jwt) {
  identify(jwt);
  tabs?.postMessage(visitor.jwt);
}

function start() {
  mount();
  if (tabs) tabs.onmessage = ({ data }) => identify(data);
  addEventListener("storage", ({ key }) => {
    if (identified && (key === null || key.startsWith(PREFIX))) render(restore());
  });
  addEventListener("pageshow", ({ persisted }) => {
    // A page that the Back button brings back has slept through any sign-out.
    const gone = [...chats.values()].some((chat) => chat.stored && !readRecord(chat.key));
    if (persisted && gone) render(becomes(null));
  });
  addEventListener("online", wake);
  document.addEventListener("visibilitychange", () => document.hidden || wake());
  render();
}

const whenReady = (act) => (document.body ? act() : addEventListener("DOMContentLoaded", act));

chats.set(active.key, active);
window.Counterhand = {
  open: (text) =>
    whenReady(() => {
      open();
      if (typeof text === "string" && text.trim()) say(text.trim());
    }),
  close: () => whenReady(close),
  identify: (jwt) => whenReady(() => announce(jwt)),
};

whenReady(() => {
  start();
  if (HOSTED) show(new Chat(HOSTED, { ...readRecord(HOSTED), id: HOSTED, token: options.token }));
  if (HOSTED) active.flush();
  else if (!("awaitIdentity" in options)) announce(options.identity);
  tellPage("ready");
});
