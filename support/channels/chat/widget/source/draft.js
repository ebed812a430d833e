// What is typed and not yet sent, in the text box and in forms. It is one record, by field name.

const DRAFT = "draft";

let draft = {};
let unsaved = {};
let draftStored = false;

function noteTyping({ name, value }) {
  if (!name || name === "code") return;
  draft[name] = unsaved[name] = value;
  // A number that is still being typed may turn out to be a card's.
  if (!/\p{Nd}[\s\p{P}]*$/u.test(value)) saveDraft();
}

// Writes only what was typed in this tab, and only once we know whose it is.
function saveDraft() {
  const typed = Object.entries(unsaved).map(([name, value]) => [name, withoutSecrets(value)]);
  if (!typed.length || !(identified || HOSTED)) return;
  draftStored = patchRecord(DRAFT, { ...Object.fromEntries(typed), customer: visitor.customer });
  unsaved = {};
}

function write(text) {
  input.value = text;
  noteTyping(input);
  fitInput();
}

function loadDraft() {
  const record = readRecord(DRAFT);
  // What a guest began is theirs once they sign in, and goes when they sign out.
  draftStored = record && patchRecord(DRAFT, { customer: visitor.customer });
  draft = { ...record, ...unsaved };
  input.value = draft.message || "";
  if (input.value.includes("••")) warning = T.notKept;
  fitInput();
}

function clearDraft() {
  removeRecord(DRAFT);
  unsaved = {};
  loadDraft();
}
