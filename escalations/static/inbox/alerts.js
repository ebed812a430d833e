// Says that someone is waiting: in the tab's title, aloud, and on the desktop.

import { $, complain, inbox, on, recall, remember, words } from "./page.js";

const title = document.title;
let known, audio;

const mayNotify = () => window.Notification?.permission === "granted";

function chime() {
  if (audio?.state !== "running") return;
  for (const [pitch, delay] of [[660, 0], [880, 0.12]]) {
    const at = audio.currentTime + delay;
    const tone = new OscillatorNode(audio, { frequency: pitch });
    const volume = new GainNode(audio);
    volume.gain.setValueAtTime(0.12, at).exponentialRampToValueAtTime(0.001, at + 0.35);
    tone.connect(volume).connect(audio.destination);
    tone.start(at);
    tone.stop(at + 0.35);
  }
}

function ring() {
  $("#announcer").textContent = words.waiting;
  setTimeout(() => ($("#announcer").textContent = ""), 3000);
  if ($("#available").ariaChecked !== "true") return;
  if (recall("sound", true)) chime();
  if (recall("notify", false) && mayNotify() && !document.hasFocus()) {
    // No name and no message: a notification can show on a locked or shared screen.
    new Notification(words.waiting, { tag: "inbox", renotify: true }).onclick = () => window.focus();
  }
}

function count() {
  const calls = $("#tabs").dataset.calls.split(" ").filter(Boolean);
  const fresh = known && calls.some((call) => !known.has(call));
  known = new Set(calls);
  document.title = calls.length ? `(${calls.length}) ${title}` : title;
  if (fresh) setTimeout(ring);
}

export function startAlerts() {
  $("#sound").ariaPressed = recall("sound", true);
  $("#notify").ariaPressed = recall("notify", false) && mayNotify();
  // Browsers allow sound only once the page has been used.
  for (const type of ["pointerdown", "keydown"]) {
    addEventListener(type, () => (audio ??= new AudioContext()).resume(), { once: true });
  }
  on("click", "#sound", (button) => {
    button.ariaPressed = button.ariaPressed !== "true";
    remember("sound", button.ariaPressed === "true");
  });
  on("click", "#notify", async (button) => {
    const wanted = button.ariaPressed !== "true";
    if (wanted) await window.Notification?.requestPermission();
    if (wanted && !mayNotify()) complain(new Error(words.notificationsBlocked));
    button.ariaPressed = wanted && mayNotify();
    remember("notify", wanted && mayNotify());
  });
  inbox.addEventListener("queue-shown", count);
}
