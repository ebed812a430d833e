// Shortcuts: Alt and the letter that a control names in data-key. A letter alone would be typing.

import { $, composing, inbox, on } from "./page.js";
import { step } from "./panes.js";
import { FIELD, guarded, markDeliberate } from "./typing.js";

/** On a Mac and in other alphabets the key gives another character. In a field, that is text. */
function letterOf({ key, code, target }) {
  if (/^[a-z]$/i.test(key)) return key.toLowerCase();
  return target.matches(FIELD) ? undefined : code.match(/^Key(.)$/)?.[1].toLowerCase();
}

function press(event) {
  if ($("dialog[open]")) return;
  if (event.key === "Escape" && event.target.matches(FIELD) && !composing(event)) event.target.blur();
  if (!event.altKey || event.ctrlKey || event.metaKey) return; // Ctrl and Alt together are AltGr
  const letter = letterOf(event);
  const by = { j: 1, k: -1 }[letter];
  const control = [...inbox.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === letter && each.checkVisibility(),
  );
  if (!by && !control) return;
  event.preventDefault();
  markDeliberate();
  if (by) return step(by);
  control.focus();
  if (!guarded(control)) control.click();
}

export function startKeys() {
  on("click", "#show-shortcuts", () => $("#shortcuts").showModal());
  document.addEventListener("keydown", press);
}
