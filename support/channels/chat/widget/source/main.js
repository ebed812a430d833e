// Whose conversations this browser holds, kept in step across tabs, and the page's API.

const MAX_CHATS = 4; // each one that is under way holds a socket

const chats = new Map();
let active = new Chat();
let identified = false;
let asked = {}; // what the page last said for the customer

const rememberTab = () => writeTab({ open: panel.open, key: active.key });

function show(chat) {
  if (active.blank) chats.delete(active.key);
  chats.set(chat.key, (active = chat));
  if (chat.id) chat.save({ used: Date.now() });
  if (!chat.attempt) chat.connect();
  const spare = [...chats.values()].filter((other) => other !== chat && !other.outbox.length && !other.lost.length);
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
  const before = visitor.customer;
  Object.assign(visitor, { jwt: jwt || null, customer });
  if (customer === before) return;
  // The stored draft may be the next customer's already, so `identify` judges that.
  if (before) [input.value, draft, unsaved] = ["", {}, {}];
  elsewhere = [];
  warning = drawn = null;
  listing = false;
  slot(list, null, () => null);
  for (const chat of [...chats.values()]) {
    if (chat.customer) drop(chat);
    else if (chat.blank) chat.customer = customer;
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
    if (key === DRAFT || (record.customer && record.customer !== visitor.customer)) continue;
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
    if (unclaimed && !chat.id && chat.stored) chat.save({ customer: visitor.customer });
    if (!chat.over || unclaimed || chat.lost.length || (panel.open && chat === active)) chat.catchUp();
    chat.flush();
  }
  render();
}

function identify(jwt) {
  if (identified && (jwt || null) === visitor.jwt) return;
  const sameVisitor = identified && subjectOf(jwt) === visitor.customer;
  becomes(jwt);
  for (const [key, { customer }] of readRecords()) {
    if (customer && customer !== visitor.customer) removeRecord(key);
  }
  if (!sameVisitor) loadDraft();
  restore();
  if (!identified) {
    takeUpLatest();
    // On a phone the chat would cover the page that the customer has just asked for.
    if ((active.stored || input.value) && readTab().open && !PHONE.matches) open({ quiet: true });
  }
  identified = true;
  if (panel.open && !active.id) loadHistory();
  wake();
}

function takeUpLatest() {
  const stored = [...chats.values()].filter((chat) => chat.stored).sort((a, b) => b.used - a.used);
  if (!active.blank || !stored.length) return;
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

let followed = script;

// Turbo and its like run each page's script tag again, or rewrite its attributes in place.
function follow(tag) {
  if (tag !== followed && document.body.contains(followed)) return; // it is on one page twice
  followed = tag;
  const read = () => {
    // The mark shows a page that comes back from their cache, with the identity that it once had.
    if ("seen" in tag.dataset) return;
    tag.dataset.seen = "";
    if (!("awaitIdentity" in tag.dataset)) announce(tag.dataset.identity);
  };
  new MutationObserver(read).observe(tag, { attributes: true });
  read();
}

function start() {
  mount();
  if (tabs) tabs.onmessage = ({ data }) => identify(data);
  addEventListener("storage", ({ key }) => {
    if (identified && (key === null || key.startsWith(PREFIX))) render(restore());
  });
  addEventListener("pageshow", ({ persisted }) => {
    // A page that the Back button brings back has slept through any sign-out.
    if (!persisted || !identified) return;
    const keys = [...chats.values()].filter((chat) => chat.stored).map((chat) => chat.key);
    if (draftStored) keys.push(DRAFT);
    const owner = readRecord(DRAFT)?.customer;
    if (keys.some((key) => !readRecord(key)) || (owner && owner !== visitor.customer)) becomes(null);
    else if (owner === visitor.customer) loadDraft();
    restore();
    wake();
  });
  addEventListener("pagehide", saveDraft);
  addEventListener("counterhand:script", () => follow(document.currentScript));
  addEventListener("online", wake);
  document.addEventListener("visibilitychange", () => (document.hidden ? saveDraft() : wake()));
  render();
}

const whenReady = (act) => (document.body ? act() : addEventListener("DOMContentLoaded", act));

chats.set(active.key, active);
window.Counterhand = {
  open: (text) =>
    whenReady(() => {
      open();
      if (typeof text !== "string" || !text.trim()) return;
      // A double click on the shop's button asks once.
      if (text !== asked.text || performance.now() - asked.at > 1000) say(text.trim());
      asked = { text, at: performance.now() };
    }),
  close: () => whenReady(close),
  identify: (jwt) => whenReady(() => announce(jwt)),
};

whenReady(() => {
  start();
  if (HOSTED) {
    show(new Chat(HOSTED, { ...readRecord(HOSTED), id: HOSTED, token: options.token }));
    loadDraft();
    active.flush();
  } else follow(script);
  tellPage("ready");
});
