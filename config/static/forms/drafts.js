// Keeps what was typed into an admin form in this tab until the server has saved it.
// So it outlasts a reload, Back, an error page and having to sign in again.
const SENT = "draft sent";
const NEVER_KEPT = ["hidden", "password", "file", "submit", "button"];

const sent = sessionStorage.getItem(SENT);
if (sent && document.querySelector("[data-saved]")) sessionStorage.removeItem(sent);
sessionStorage.removeItem(SENT);

const notice = document.querySelector("[data-draft]");
if (notice) keep(notice.closest("form"), `draft ${notice.dataset.draft}`);

function keep(form, key) {
  const fields = [...form.elements].filter((field) => field.name && !NEVER_KEPT.includes(field.type));
  const draft = JSON.parse(sessionStorage.getItem(key)) ?? { values: {} };
  const seen = form.elements._seen;
  // A form that came back with errors shows what was typed already, and none of it is saved.
  const cameBack = "cameBack" in notice.dataset;
  const unsaved = new Set(cameBack ? Object.keys(draft.values) : []);
  const opened = new Map(fields.map((field) => [field, read(field)]));
  const changed = () => fields.filter((field) => unsaved.has(nameOf(field)) || read(field) !== opened.get(field));
  let discarded = false;

  form.autocomplete = "off"; // or Back would fill in what has been saved since
  if (!cameBack) {
    for (const field of fields) if (nameOf(field) in draft.values) write(field, draft.values[nameOf(field)]);
    notice.hidden = changed().length === 0;
    // The draft was typed over these values, so a colleague's later change is still noticed.
    if (!notice.hidden && seen) seen.value = draft.seen;
  }

  notice.querySelector("a").addEventListener("click", (event) => {
    event.preventDefault();
    discarded = true;
    location.reload();
  });
  form.addEventListener("submit", () => sessionStorage.setItem(SENT, key));
  addEventListener("pagehide", () => {
    const values = discarded ? [] : changed().map((field) => [nameOf(field), read(field)]);
    if (values.length === 0) sessionStorage.removeItem(key);
    else sessionStorage.setItem(key, JSON.stringify({ values: Object.fromEntries(values), seen: seen?.value }));
  });
}

function isBox(field) {
  return field.type === "checkbox" || field.type === "radio";
}

function nameOf(field) {
  return isBox(field) ? `${field.name}=${field.value}` : field.name;
}

function read(field) {
  if (field.multiple) return JSON.stringify([...field.selectedOptions].map((option) => option.value));
  return isBox(field) ? field.checked : field.value;
}

function write(field, value) {
  if (field.multiple) for (const option of field.options) option.selected = JSON.parse(value).includes(option.value);
  else field[isBox(field) ? "checked" : "value"] = value;
  field.dispatchEvent(new Event("change", { bubbles: true }));
}
