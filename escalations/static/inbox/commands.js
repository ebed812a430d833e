// Buttons and dialogs. A form marked data-api is sent to the API as JSON.

import { hasArrived, keep, keyOf, listUnconfirmed, newId, underWay } from "./drafts.js";
import { $, complain, element, inbox, on, recall, words } from "./page.js";
import { apiOf, refresh, seen, shown } from "./panes.js";
import { fetchPart, post } from "./server.js";

const dialog = $("#dialog");

// What arrives behind a dialog has not been read, so a dialog counts what was there before it.
let seenBeforeDialog;
// Staff close a dialog to read that, and must find their words again when they reopen it.
let opener;
let sent; // the id of what the open dialog has sent, until it is edited
const draftKey = () => keyOf(opener.dialog, opener.about);
const fields = () => [...dialog.querySelectorAll("form :is(input:not([type=hidden]), textarea, select)")];
const nameOf = (field) => field.name || `line ${field.dataset.line}`;
const values = () => fields().map((field) => [nameOf(field), field.value]);
let opened = {}; // each field's value as the server sent it

/** `values` are those that were changed, so that a colleague's later ones show in the others.
    `text` is what is in words, and so would be a loss. */
function typedInDialog() {
  const worded = fields().filter((field) => ["text", "textarea"].includes(field.type));
  return {
    values: Object.fromEntries(values().filter(([name, value]) => value !== opened[name])),
    text: worded.map((field) => field.value).join("\n").trim(),
  };
}

function loadFields() {
  const draft = recall(draftKey(), {});
  opened = Object.fromEntries(values());
  const typed = draft.values ?? (typeof draft === "string" ? { text: draft } : {}); // as once stored
  for (const field of fields()) field.value = typed[nameOf(field)] ?? field.value;
  sent = draft.id;
  // With the same id, a refund that did arrive is not made a second time.
  const form = $("[data-client-id]", dialog);
  if (form && draft.id) form.dataset.clientId = draft.id;
}

/** A dialog's draft is kept, and listed as not sent, until the server has said that it has it. */
async function sendFrom(form, url, body) {
  if (!dialog.contains(form)) return post(url, body);
  const [key, typed] = [draftKey(), typedInDialog()];
  // A second try keeps its id, in case the first did arrive.
  const id = body.client_id ?? (typed.text ? (recall(key, {}).id ?? newId()) : undefined);
  sent = id;
  const draft = { ...typed, id, opener, title: $("#dialog-title").textContent, sentAt: Date.now() };
  underWay.add(id);
  keep(key, draft);
  try {
    await post(url, body, { draft: id });
    keep(key, null);
    if (dialog.contains(form)) dialog.close(); // another may have been opened meanwhile
  } catch (error) {
    if (hasArrived(id)) return;
    if (error.refused) keep(key, typed.text ? { ...draft, refusal: error.message } : typed);
    throw error;
  } finally {
    underWay.delete(id);
    listUnconfirmed();
  }
}

async function submitting(form, work) {
  if (form.ariaBusy) return;
  form.ariaBusy = true;
  $("#toast").textContent = "";
  $(".problem", dialog)?.replaceChildren();
  try {
    await work();
  } catch (error) {
    complain(error);
  }
  form.ariaBusy = null;
  refresh();
}

function sendForm(form, button) {
  const body = Object.fromEntries(new FormData(form, button));
  if (body.until) body.until = new Date(body.until).toISOString(); // typed in this browser's zone
  body.seen = dialog.contains(form) ? seenBeforeDialog : seen();
  return sendFrom(form, button?.getAttribute("formaction") ?? form.getAttribute("action"), body);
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
    await sendFrom(form, `${apiOf(shown())}actions/`, body).finally(() => forgetQuote(form));
    return;
  }
  const { amount, card, warnings } = await post(`${apiOf(shown())}quotes/`, request);
  if (JSON.stringify(request) !== JSON.stringify(requestOf(form))) return;
  const facts = element("dl", "", "facts");
  const rows = card.rows.slice(0, card.rows.length - warnings.length);
  for (const [name, value] of rows) facts.append(element("dt", name), element("dd", value));
  $(".quote", form).replaceChildren(element("strong", card.title), facts);
  for (const warning of warnings) $(".quote", form).append(element("p", warning.join(": "), "earlier"));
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
    opener = { dialog: dataset.dialog, about: dataset.about ?? "" };
    loadFields();
    dialog.showModal();
    if (dataset.dialog === "cancel") $("form", dialog).requestSubmit(); // it has nothing to fill in
  } catch (error) {
    complain(error.status === 404 ? new Error(words.gone) : error);
  }
}

export function startCommands() {
  on("submit", "[data-api], [data-tool]", (form, event) => {
    event.preventDefault();
    submitting(form, () => (form.dataset.tool ? actOnOrder(form) : sendForm(form, event.submitter)));
  });
  on("input", "[data-tool]", forgetQuote);
  on("input", "#dialog form", () => {
    sent = undefined;
    keep(draftKey(), typedInDialog());
  });
  inbox.addEventListener("conversation-shown", () => hasArrived(sent) && dialog.close());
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
