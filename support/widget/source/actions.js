// What the customer does in the panel: writing, attaching and pressing.

function submit() {
  const text = input.value.trim();
  if (!text || !say(text)) return;
  input.value = "";
  fitInput();
}

function say(text, more) {
  if ([...text].length > SETTINGS.maxLength) return warn(fill(T.tooLong, { limit: SETTINGS.maxLength }));
  warning = null;
  pinned = true;
  active.send(text, more);
  render();
  return true;
}

function sendPhoto(photo) {
  if (!SETTINGS.photoTypes.includes(photo.type)) warn(T.photoType);
  else if (photo.size > SETTINGS.maxPhotoBytes) warn(T.photoSize);
  else say(T.photo, { photo });
}

// A message that the server refused returns to the text box, with the reason.
function giveBack({ text, photo }, { message }) {
  if (!photo) input.value = [text, input.value].filter(Boolean).join("\n");
  fitInput();
  warn(message);
}

function warn(message) {
  warning = message;
  render();
}

// Buttons are not queued like messages: consent that arrives late may no longer be meant.
async function press(chat, path, body, control) {
  if (control.ariaBusy === "true") return false;
  control.ariaBusy = true;
  pinned = true;
  warn(null);
  try {
    await chat.ready();
    await chat.call(path, body);
    if (chat.socket?.readyState !== 1) chat.catchUp();
    return true;
  } catch (error) {
    if (!chat.ended) warn(error.message);
    return false;
  } finally {
    control.ariaBusy = null;
  }
}
