// One record for each conversation. A browser that forbids storage gets a chat for this page only.

const PREFIX = `counterhand:${HOSTED || SERVER}:`;
const AREA = HOSTED ? "sessionStorage" : "localStorage";

function quietly(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

const readRecord = (key) => quietly(() => JSON.parse(window[AREA].getItem(PREFIX + key)));
const removeRecord = (key) => quietly(() => window[AREA].removeItem(PREFIX + key));

// Writes only what changed, because another tab may have changed the rest.
const patchRecord = (key, changes) =>
  quietly(() => {
    window[AREA].setItem(PREFIX + key, JSON.stringify({ ...readRecord(key), ...changes }));
    return true;
  });

function readRecords() {
  const names = quietly(() => Object.keys(window[AREA])) || [];
  const keys = names.filter((name) => name.startsWith(PREFIX)).map((n) => n.slice(PREFIX.length));
  return new Map(keys.map((key) => [key, readRecord(key) || {}]));
}

// Whether the chat is open, and on which conversation, belongs to one tab.
const TAB = `counterhand-tab:${SERVER}`;
const readTab = () => quietly(() => JSON.parse(sessionStorage.getItem(TAB))) || {};
const writeTab = (tab) => quietly(() => sessionStorage.setItem(TAB, JSON.stringify(tab)));

const SECRETS = [
  /(^|\D)\p{Nd}{3}[ -]?\p{Nd}{3}(?!\d)/u, // a one-time code
  /(\p{Nd}[ .-]?){12}/u, // a long code or a card number
  /cvv|cvc|security code/i,
];

function mayStore({ text, photo }) {
  const unnumbered = text.replace(/(order\W{0,2}|订单\W{0,2}|#)\d{6}(?![ .-]?\d)/gi, "");
  return !photo && !SECRETS.some((secret) => secret.test(unnumbered));
}
