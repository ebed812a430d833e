// Replies and notes. Each has a draft of its own, so that a note is never sent as a reply by mistake.

import { keep, keyOf, listUnconfirmed, newId, unconfirmedHere, underWay } from "./drafts.js";
import { tell } from "./live.js";
import { $, complain, composing, element, inbox, on, recall, remember, words } from "./page.js";
import { apiOf, refresh, scrollToEnd, seen, shown } from "./panes.js";
import { fetchPart, post } from "./server.js";
import { confirms, hasStrayed } from "./typing.js";

const form = $("#composer");
const box = $("#draft");
const draftKey = () => keyOf(form.dataset.mode);

const PATIENCE = 15_000; // storing a message waits for nothing outside

let sending = Promise.resolve();
let typedAt = 0;

function loadDraft() {
  const draft = recall(draftKey(), {});
  if (box.value !== (draft.text ?? "")) box.value = draft.text ?? "";
  $("#provenance").textContent = draft.provenance ?? "";
}

function saveDraft() {
  if (!box.value) $("#provenance").textContent = "";
  const draft = { text: box.value, provenance: $("#provenance").textContent };
  keep(draftKey(), box.value ? draft : null);
}

function label() {
  const note = form.dataset.mode === "note";
  const withAgent = $("#head").dataset.control === "agent";
  box.placeholder = note ? words.note : withAgent ? words.takeOver : words.reply;
  $("#send").textContent = note ? words.addNote : words.send;
}

function setMode(mode) {
  form.dataset.mode = mode;
  for (const button of form.querySelectorAll("[data-mode]")) {
    button.ariaPressed = button.dataset.mode === mode;
  }
  remember(`mode.${shown()}`, mode === "note" ? mode : null);
  takeBack();
  label();
}

/** It leaves the box for a draft of its own, so that the next message can be typed at once. */
function send() {
  const text = box.value.trim();
  if (!text) return;
  // A draft that failed keeps its id, in case it did arrive and only the answer was lost.
  const { id = newId(), provenance } = recall(draftKey(), {});
  const { mode } = form.dataset;
  deliver(keyOf(mode, id), { id, text, mode, provenance, sentAt: Date.now() });
  box.value = "";
  saveDraft();
}

function deliver(key, { refusal: _, ...draft }) {
  const url = apiOf(shown()) + (draft.mode === "note" ? "notes/" : "messages/");
  const body = { client_id: draft.id, text: draft.text, seen: seen() };
  underWay.add(draft.id);
  keep(key, draft);
  sending = sending.then(async () => {
    try {
      await post(url, body, { patience: PATIENCE });
      remember(key, null);
      refresh().then(scrollToEnd);
    } catch (error) {
      if (recall(key)) complain(error); // unless the conversation has shown that it arrived
      if (error.refused) remember(key, { ...draft, refusal: error.message });
    }
    underWay.delete(draft.id);
    takeBack();
  });
}

/** Puts a message that failed back into an empty box. Several stay in their list, in their order. */
function takeBack() {
  const [only, more] = unconfirmedHere().filter(([, draft]) => draft.mode === form.dataset.mode);
  if (only && !more && !underWay.has(only[1].id) && !recall(draftKey())) {
    remember(draftKey(), only[1]);
    remember(only[0], null);
  }
  loadDraft();
  listUnconfirmed();
}

function edit(key) {
  const { mode, text } = recall(key);
  remember(key, null);
  setMode(mode);
  box.value = [text, box.value].filter(Boolean).join("\n");
  saveDraft();
  box.focus();
}

async function generate(button) {
  const translating = button.dataset.generate === "translation";
  const [key, before] = [draftKey(), box.value];
  if (button.ariaBusy || (translating && !before.trim())) return;
  button.ariaBusy = true;
  try {
    const { text } = await post(`${apiOf(shown())}${button.dataset.generate}/`, { text: before });
    const typed = recall(key, {}).text ?? "";
    const kept = translating && typed === before ? "" : typed;
    const provenance = translating ? words.translated : words.suggested;
    keep(key, { text: kept ? `${kept}\n${text}` : text, provenance });
    loadDraft();
  } catch (error) {
    complain(error);
  } finally {
    button.ariaBusy = null;
  }
}

async function translate(button) {
  const place = $(".translation", button.closest(".entry"));
  if (button.ariaBusy) return;
  button.ariaBusy = true;
  try {
    const { text } = await post(`${apiOf(shown())}messages/${button.dataset.translate}/translation/`);
    place.replaceChildren(element("p", words.translated, "quiet"), element("p", text, "text"));
  } catch (error) {
    complain(error);
  } finally {
    button.ariaBusy = null;
  }
}

/** The server compares the words, as in every other search. False if the list was left as it was. */
async function filterReplies(filter) {
  const q = filter.value;
  const found = await fetchPart("replies", { q }).catch(complain);
  if (!found || q !== filter.value || !filter.checkVisibility()) return false;
  for (const choice of inbox.querySelectorAll("[data-insert]")) {
    choice.hidden = !$(`[value="${choice.value}"]`, found);
  }
  $("#no-reply").hidden = found.childElementCount > 0;
  return true;
}

function startSavedReplies() {
  on("input", "#reply-filter", filterReplies);
  on("keydown", "#reply-filter", async (filter, event) => {
    if (event.key !== "Enter" || composing(event)) return;
    event.preventDefault();
    if (await filterReplies(filter)) $("[data-insert]:not([hidden])")?.click();
  });
  on("click", "[data-insert]", (choice) => {
    $("#dialog").close();
    box.focus();
    box.setRangeText(choice.dataset.insert, box.selectionStart, box.selectionEnd, "end");
    saveDraft();
    // What could not be filled in is selected, so that typing replaces it.
    const gap = choice.dataset.gap;
    if (gap) box.setSelectionRange(box.value.indexOf(gap), box.value.indexOf(gap) + gap.length);
  });
}

export function startComposer() {
  inbox.addEventListener("conversation-opened", () => setMode(recall(`mode.${shown()}`, "reply")));
  inbox.addEventListener("conversation-shown", label);
  inbox.addEventListener("drafts-changed", loadDraft);
  on("click", "[data-resend]", ({ dataset }) => deliver(dataset.resend, recall(dataset.resend)));
  on("click", "[data-edit]", ({ dataset }) => edit(dataset.edit));
  on("click", "button[data-mode]", (button) => {
    setMode(button.dataset.mode);
    box.focus();
  });
  on("click", "[data-generate]", generate);
  on("click", "[data-translate]", translate);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    $("#toast").textContent = "";
    send();
  });
  box.addEventListener("input", () => {
    saveDraft();
    if (Date.now() - typedAt < 2500) return;
    typedAt = Date.now();
    tell({ type: "typing", private: form.dataset.mode === "note" });
  });
  box.addEventListener("keydown", (event) => {
    if (composing(event) || confirms(event)) return;
    if (event.key === "Enter" && !event.shiftKey) {
      if (hasStrayed()) return complain(new Error(words.notSent));
      event.preventDefault();
      send();
    } else if (event.key === "/" && !box.value) {
      event.preventDefault();
      $("#saved-replies").click();
    }
  });
  startSavedReplies();
}
