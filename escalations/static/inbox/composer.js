// Replies and notes. Each has a draft of its own, so that a note is never sent as a reply by mistake.

import { tell } from "./live.js";
import { $, complain, composing, element, inbox, on, recall, remember, words } from "./page.js";
import { apiOf, refresh, scrollToEnd, shown } from "./panes.js";
import { post } from "./server.js";
import { confirms, hasStrayed } from "./typing.js";

const form = $("#composer");
const box = $("#draft");
const draftKey = () => `draft.${shown()}.${form.dataset.mode}`;

let sending = Promise.resolve();
let typedAt = 0;

// crypto.randomUUID is missing on plain HTTP. The server takes any 32 hex digits.
const newId = () =>
  [...crypto.getRandomValues(new Uint8Array(16))].map((n) => n.toString(16).padStart(2, "0")).join("");

function loadDraft() {
  const draft = recall(draftKey(), {});
  box.value = draft.text ?? "";
  $("#provenance").textContent = draft.provenance ?? "";
}

function saveDraft() {
  if (!box.value) $("#provenance").textContent = "";
  const draft = { text: box.value, provenance: $("#provenance").textContent };
  remember(draftKey(), box.value ? draft : null);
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
  loadDraft();
  label();
}

function send() {
  const text = box.value.trim();
  if (!text) return;
  const key = draftKey();
  const url = apiOf(shown()) + (form.dataset.mode === "note" ? "notes/" : "messages/");
  // A draft that failed keeps its id, in case it did arrive and only the answer was lost.
  const id = recall(key, {}).id ?? newId();
  box.value = "";
  saveDraft();
  sending = sending.then(async () => {
    try {
      await post(url, { client_id: id, text });
      refresh().then(scrollToEnd);
    } catch (error) {
      const since = recall(key, {}).text;
      remember(key, since ? { text: `${text}\n${since}` } : { text, id });
      loadDraft();
      complain(error);
    }
  });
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
    remember(key, { text: kept ? `${kept}\n${text}` : text, provenance });
    loadDraft();
  } catch (error) {
    complain(error);
  } finally {
    button.ariaBusy = null;
  }
}

async function translate(button) {
  const place = $(".translation", button.closest(".entry"));
  try {
    const { text } = await post(`${apiOf(shown())}messages/${button.dataset.translate}/translation/`);
    place.replaceChildren(element("p", words.translated, "quiet"), element("p", text, "text"));
  } catch (error) {
    complain(error);
  }
}

function startSavedReplies() {
  on("input", "#reply-filter", ({ value }) => {
    for (const choice of inbox.querySelectorAll("[data-insert]")) {
      choice.hidden = !choice.textContent.toLowerCase().includes(value.toLowerCase());
    }
  });
  on("keydown", "#reply-filter", (_, event) => {
    if (event.key !== "Enter" || composing(event)) return;
    event.preventDefault();
    $("[data-insert]:not([hidden])")?.click();
  });
  on("click", "[data-insert]", (choice) => {
    $("#dialog").close();
    box.focus();
    box.setRangeText(choice.dataset.insert, box.selectionStart, box.selectionEnd, "end");
    saveDraft();
  });
}

export function startComposer() {
  inbox.addEventListener("conversation-opened", () => setMode(recall(`mode.${shown()}`, "reply")));
  inbox.addEventListener("conversation-shown", label);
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
