// Single-key shortcuts. A control names its key in data-key.

import { $, composing, inbox, on, recall, remember } from "./page.js";
import { step } from "./panes.js";

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || composing(event) || $("dialog[open]")) return;
  if (event.target.matches("input, textarea, select")) {
    if (event.key === "Escape") event.target.blur();
    return;
  }
  if (!recall("keys", true)) return;
  const by = { j: 1, k: -1 }[event.key];
  const control = [...inbox.querySelectorAll("[data-key]")].find(
    (each) => each.dataset.key === event.key && each.checkVisibility(),
  );
  if (!by && !control) return;
  event.preventDefault();
  if (by) return step(by);
  control.focus();
  // A stray key must not move money or end a conversation, so those wait for Enter.
  if (!("careful" in control.dataset)) control.click();
}

export function startKeys() {
  $("#use-keys").checked = recall("keys", true);
  on("change", "#use-keys", (box) => remember("keys", box.checked));
  on("click", "#show-shortcuts", () => $("#shortcuts").showModal());
  document.addEventListener("keydown", press);
}
