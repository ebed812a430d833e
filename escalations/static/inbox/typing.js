// Typing changes nothing. People type without looking where the focus is, so Enter and Space press
// only what opens or closes something. Every other button takes a click, or Ctrl+Enter.

import { $, complain, composing, words } from "./page.js";

// A new button is guarded unless it is listed here.
const HARMLESS = `[data-dialog], [data-close], [data-open], [data-side], [data-insert], [data-edit],
  button[data-mode], #next, #show-shortcuts, .wide-only, .narrow-only`;
const BUTTON = "button:is(#inbox *, form *)"; // the sidebar has a form that signs out
export const FIELD = "input, textarea, select";

// Whether Tab or stray typing has moved the cursor since it was last put somewhere on purpose.
let strayed = false;

export const hasStrayed = () => strayed;
export const markDeliberate = () => (strayed = false);

export const confirms = (event) => event.key === "Enter" && (event.ctrlKey || event.metaKey) && !event.altKey;

export const guarded = (control) => control.matches(BUTTON) && !control.matches(HARMLESS);

/** Where a form has equal choices, there is none: the person has to go to one. */
function mainButton(form) {
  const buttons = [...form.querySelectorAll("button:not([type=button])")];
  return buttons.length === 1 ? buttons[0] : buttons.find((button) => button.matches(".primary"));
}

function confirm(event) {
  const { target } = event;
  const button = target.matches(FIELD) ? target.form && mainButton(target.form) : target.closest(BUTTON);
  if (!button) return;
  event.preventDefault();
  if (event.repeat) return; // a key that is held down would review and confirm in one go
  markDeliberate();
  button.click();
}

/** Someone who types outside a field means to write, so their words go to the draft. */
function catchWords({ key, ctrlKey, metaKey }) {
  const box = $("#draft");
  const writes = /^(\S|Dead|Process)$/u.test(key) && !ctrlKey && !metaKey;
  if (!writes || $("dialog[open]") || !box?.checkVisibility()) return;
  box.focus();
  box.setSelectionRange(box.value.length, box.value.length);
}

function wouldPress({ key, target }) {
  if (key === "Enter" && target.matches("form :is(input, select)")) return true; // it submits the form
  return (key === "Enter" || key === " ") && guarded(target);
}

function watch(event) {
  if (event.defaultPrevented) return; // a shortcut, or a field's own key
  if (event.key === "Tab") strayed = true;
  if (event.target.matches(FIELD) && composing(event)) return;
  if (confirms(event)) return confirm(event);
  if (wouldPress(event)) {
    event.preventDefault();
    complain(new Error(words.needsConfirming));
  }
  if (!event.target.matches(FIELD)) {
    strayed = true;
    catchWords(event);
  }
}

/** The second half of a double click would land on whatever the first put in that place. */
function dropSecondClick(event) {
  if (event.detail < 2 || !event.target.closest("#inbox :is(button, [data-open])")) return;
  event.preventDefault();
  event.stopPropagation();
}

export function startTyping() {
  addEventListener("click", dropSecondClick, { capture: true });
  // On the window, so that it comes after every other listener.
  addEventListener("keydown", watch);
  // A button is pressed as Space comes up.
  addEventListener("keyup", (event) => event.key === " " && guarded(event.target) && event.preventDefault());
  addEventListener("pointerdown", markDeliberate);
}
