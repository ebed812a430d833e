// What has been typed and has not reached the server. A draft that has an `id` has been sent, and
// no answer has said that it arrived. It is listed, with what can be done about it, until one does.

import { $, element, inbox, on, recallAll, remember, words } from "./page.js";
import { shown } from "./panes.js";

/** The ids that this tab is waiting for an answer to. */
export const underWay = new Set();

export const keyOf = (...names) => ["draft", shown(), ...names].join(".");
const conversationOf = (key) => key.split(".")[1];
const unconfirmed = () => recallAll("draft.").filter(([, draft]) => draft.id);

/** Those of the open conversation, in the order that they were sent. */
export const unconfirmedHere = () =>
  unconfirmed()
    .filter(([key]) => conversationOf(key) === shown())
    .sort(([, one], [, other]) => one.sentAt - other.sentAt);

// crypto.randomUUID is missing on plain HTTP. The server takes any 32 hex digits.
export const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");

export function keep(key, draft) {
  remember(key, draft);
  listUnconfirmed();
}

function link(label, data) {
  const button = element("button", label, "link");
  Object.assign(button.dataset, data);
  return button;
}

function rowOf([key, draft]) {
  const sending = underWay.has(draft.id);
  const state = sending ? words.sending : draft.refusal ? `${words.refused} ${draft.refusal}` : words.unconfirmed;
  const row = element("div", "", sending ? "unsent" : "unsent failed");
  const line = element("p", "", "line");
  line.append(element("span", state, "grow"));
  row.append(line);
  if (key === keyOf($("#composer").dataset.mode)) return row; // its words are in the box below
  const title = draft.title ?? (draft.mode === "note" && words.privateNote);
  if (title) row.append(element("strong", title));
  row.append(element("p", draft.text, "text"));
  if (sending) return row;
  if (draft.opener) line.append(link(words.edit, draft.opener));
  else line.append(link(words.sendAgain, { resend: key }), link(words.edit, { edit: key }));
  line.append(link(words.discard, { discard: key }));
  return row;
}

export function listUnconfirmed() {
  const [place, rows] = [$("#unsent"), unconfirmedHere().map(rowOf)];
  // Left alone if nothing differs, so that it keeps the focus and is not read out again.
  if (place.innerHTML !== rows.map((row) => row.outerHTML).join("")) place.replaceChildren(...rows);
  const [other] = unconfirmed().filter(([key, { id }]) => conversationOf(key) !== shown() && !underWay.has(id));
  const sign = $("#unsent-elsewhere");
  sign.hidden = !other;
  if (other) sign.dataset.open = conversationOf(other[0]);
}

/** The conversation shows what did arrive, although its answer was lost. */
export const hasArrived = (id) =>
  id && $(`:is(#log, #history) [data-id="${id}"], #history[data-received~="${id}"]`);

function forgetArrived() {
  const erased = "erased" in $("#head").dataset;
  for (const [key, draft] of recallAll(keyOf(""))) {
    if (erased || hasArrived(draft.id)) remember(key, null);
  }
  inbox.dispatchEvent(new Event("drafts-changed"));
}

export function startDrafts() {
  inbox.addEventListener("conversation-shown", forgetArrived);
  inbox.addEventListener("drafts-changed", listUnconfirmed);
  addEventListener("storage", () => inbox.dispatchEvent(new Event("drafts-changed"))); // another tab
  on("click", "[data-discard]", ({ dataset }) => keep(dataset.discard, null));
}
