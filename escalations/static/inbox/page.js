// What every module needs of the page: its elements, its words, and this person's stored choices.

export const $ = (selector, within = document) => within.querySelector(selector);
export const inbox = $("#inbox");
export const words = JSON.parse($("#words").textContent);

/** Listens on the whole inbox, because its parts are replaced as they change. */
export function on(type, selector, handle) {
  inbox.addEventListener(type, (event) => {
    const element = event.target.closest(selector);
    if (element) handle(element, event);
  });
}

export function element(tag, text, className = "") {
  return Object.assign(document.createElement(tag), { textContent: text, className, dir: "auto" });
}

/** Enter also picks a candidate in an input method. Safari shows that only by the key code. */
export const composing = (event) => event.isComposing || event.keyCode === 229;

const storageKey = (name) => `counterhand.inbox.${inbox.dataset.user}.${name}`;

// What storage would not take, because it is full or forbidden. That lasts as long as the page.
const unstored = new Map();

export function recall(name, otherwise) {
  if (unstored.has(name)) return unstored.get(name);
  try {
    return JSON.parse(localStorage.getItem(storageKey(name)))?.value ?? otherwise;
  } catch {
    return otherwise;
  }
}

/** Each name that starts so, with its value. */
export function recallAll(start) {
  const names = new Set(unstored.keys());
  try {
    const ours = Object.keys(localStorage).filter((key) => key.startsWith(storageKey("")));
    for (const key of ours) names.add(key.slice(storageKey("").length));
  } catch {
    // Storage is forbidden, so it holds none.
  }
  return [...names].filter((name) => name.startsWith(start)).map((name) => [name, recall(name, {})]);
}

export function remember(name, value) {
  unstored.delete(name);
  try {
    if (value === null) localStorage.removeItem(storageKey(name));
    else localStorage.setItem(storageKey(name), JSON.stringify({ value, at: Date.now() }));
  } catch {
    if (value !== null) unstored.set(name, value);
  }
}

const WEEK = 7 * 24 * 3600_000;

/** Drafts speak of customers, and no erasure reaches a browser. This drops colleagues' too. */
export function forgetOldDrafts() {
  try {
    for (const [key, stored] of Object.entries(localStorage)) {
      const draft = /^counterhand\.inbox\.\w+\.(draft|mode)\./.test(key);
      if (draft && Date.now() - JSON.parse(stored).at > WEEK) localStorage.removeItem(key);
    }
  } catch {
    // Storage is forbidden, so it holds none.
  }
}

let toastTimer;

export function complain(error) {
  const place = $("#dialog[open] .problem") ?? $("#toast");
  place.textContent = error.message;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => ($("#toast").textContent = ""), 8000);
}
