// One record for each conversation, and one for the draft.
// A browser that forbids storage gets a chat for this page only.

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

// These read a text whose digits have all become 0.
const SECRETS = [
  /(?<!0)000[ -]?000(?!0)/, // a one-time code
  /(0[\s\p{P}]{0,3}){12}/u, // a long code or a card number
  /cvv|cvc|security code|安全码/i,
];
// Order numbers, and phone numbers that have a country code or an area code.
const HARMLESS = /(?:(?:order\W{0,2}|订单\W{0,2}|#)0{6}|\+0(?:[ ()-]{0,2}0){7,12}|(?<!0[ .-]?)000[ .-]000[ .-]0000)(?![ .-]?0)/gi;

// Text that may hold a code or a card number loses every digit, and so its expiry date too.
function withoutSecrets(text) {
  const shape = text.replace(/\p{Nd}/gu, "0").replace(HARMLESS, "");
  return SECRETS.some((secret) => secret.test(shape)) ? text.replace(/\p{Nd}/gu, "•") : text;
}

// Of a message that may not be stored, enough is kept to say that it was not sent.
function storable(item) {
  const text = withoutSecrets(item.text);
  return item.photo || text !== item.text ? { client_id: item.client_id, text, lost: true } : item;
}
