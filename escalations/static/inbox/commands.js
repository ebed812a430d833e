// Buttons and dialogs. A form marked data-api is sent to the API as JSON.

import { $, complain, element, on, recall, remember, words } from "./page.js";
import { apiOf, refresh, seen, shown } from "./panes.js";
import { fetchPart, post } from "./server.js";

const dialog = $("#dialog");
const busy = new WeakSet();

// What arrives behind a dialog has not been read, so a dialog counts what was there before it.
let seenBeforeDialog;
// Staff close a dialog to read that, and must find their words again when they reopen it.
let draftKey;

async function submitting(form, work) {
  if (busy.has(form)) return;
  busy.add(form);
  $("#toast").textContent = "";
  $(".problem", dialog)?.replaceChildren();
  try {
    await work();
  } catch (error) {
    complain(error);
  }
  busy.delete(form);
  refresh();
}

async function sendForm(form, button) {
  const body = Object.fromEntries(new FormData(form, button));
  if (body.until) body.until = new Date(body.until).toISOString(); // typed in this browser's zone
  body.seen = dialog.contains(form) ? seenBeforeDialog : seen();
  await post(button?.getAttribute("formaction") ?? form.getAttribute("action"), body);
  if (dialog.contains(form)) remember(draftKey, null);
  dialog.close();
}

function requestOf(form) {
  const { tool, order } = form.dataset;
  const { reason, amount, waiver } = Object.fromEntries(new FormData(form));
  const items = [...form.querySelectorAll("[data-line]")]
    .map((input) => ({ line: Number(input.dataset.line), quantity: input.valueAsNumber }))
    .filter((item) => item.quantity);
  // With neither items nor an amount, a refund would be of the whole order.
  if (reason && !items.length && !amount) throw new Error(words.chooseItems);
  const details = reason ? { items, reason, amount: amount || undefined } : {};
  return { tool, waiver, arguments: { order, ...details } };
}

/** The first press shows what would happen. The second does it, if that is still so. */
async function actOnOrder(form) {
  const request = requestOf(form);
  if (form.dataset.amount) {
    const { amount, clientId } = form.dataset;
    const body = { ...request, amount, client_id: clientId, seen: seenBeforeDialog };
    await post(`${apiOf(shown())}actions/`, body).finally(() => forgetQuote(form));
    dialog.close();
    return;
  }
  const { amount, card } = await post(`${apiOf(shown())}quotes/`, request);
  if (JSON.stringify(request) !== JSON.stringify(requestOf(form))) return;
  const facts = element("dl", "", "facts");
  for (const [name, value] of card.rows) facts.append(element("dt", name), element("dd", value));
  $(".quote", form).replaceChildren(element("strong", card.title), facts);
  $(".primary", form).textContent = words.confirm;
  form.dataset.amount = amount;
}

function forgetQuote(form) {
  delete form.dataset.amount;
  $(".quote", form).replaceChildren();
  $(".primary", form).textContent = words.review;
}

async function openDialog({ dataset }) {
  seenBeforeDialog = seen();
  const conversation = shown();
  try {
    const content = await fetchPart(`${conversation}/${dataset.dialog}`, { about: dataset.about ?? "" });
    if (conversation !== shown()) return;
    dialog.replaceChildren(content);
    draftKey = `draft.${conversation}.${dataset.dialog}.${dataset.about ?? ""}`;
    const box = $("textarea", dialog);
    if (box) box.value = recall(draftKey, box.value);
    dialog.showModal();
    if (dataset.dialog === "cancel") $("form", dialog).requestSubmit(); // it has nothing to fill in
  } catch (error) {
    complain(error);
  }
}

export function startCommands() {
  on("submit", "[data-api], [data-tool]", (form, event) => {
    event.preventDefault();
    submitting(form, () => (form.dataset.tool ? actOnOrder(form) : sendForm(form, event.submitter)));
  });
  on("input", "[data-tool]", forgetQuote);
  on("input", "#dialog textarea", (box) => remember(draftKey, box.value || null));
  // The second half of a double click would land on whatever the first put in that place.
  on("click", "[data-api] button, [data-tool] button", (_, event) => event.detail > 1 && event.preventDefault());
  on("click", "[data-dialog]", openDialog);
  on("click", "[data-close]", (button) => button.closest("dialog").close());
  on("conversation-opened", "#inbox", () => dialog.close());
  on("click", "#available", async (button) => {
    const available = button.ariaChecked !== "true";
    await post("/api/v1/inbox/availability/", { available }).then(
      () => (button.ariaChecked = available),
      complain,
    );
  });
}
