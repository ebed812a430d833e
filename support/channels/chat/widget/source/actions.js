// What the customer does in the panel: writing, attaching and pressing.

function submit() {
  const text = input.value.trim();
  if (text && say(text)) write("");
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
  // Some systems know no type for HEIC, and then the server decides.
  if (photo.type && !/heic|octet/.test(photo.type) && !SETTINGS.photoTypes.includes(photo.type)) warn(T.photoType);
  else if (photo.size > SETTINGS.maxPhotoBytes) warn(T.photoSize);
  else say(T.photo, { photo });
}

// A message that the server refused returns to the text box, with the reason.
function giveBack({ text, photo }, { message }) {
  if (!photo) write([text, input.value].filter(Boolean).join("\n"));
  saveDraft();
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
