// The socket: when to refresh, who else is here, and who is typing.

import { $, inbox, words } from "./page.js";
import { refresh, shown } from "./panes.js";

const SILENCE = 40_000; // the server sends a frame every 15 seconds
const CALM = 300; // a busy shop nudges faster than anyone can read

let socket, silence, typingTimer, pending;
let failures = 0;
let refreshedAt = -Infinity; // by elapsed time, because the clock can be set back

export function tell(frame) {
  if (socket?.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
}

function sayWhatIsShown() {
  $("#typing").textContent = $("#viewers").textContent = "";
  tell({ type: "view", conversation: shown(), language: document.documentElement.lang });
}

function refreshSoon() {
  pending ??= setTimeout(() => {
    pending = null;
    refreshedAt = performance.now();
    refresh();
  }, Math.max(refreshedAt + CALM - performance.now(), 0));
}

function hear(frame) {
  if (frame.type === "changed") refreshSoon();
  if (frame.conversation !== shown()) return;
  if (frame.type === "changed") {
    const names = frame.viewers.join(", ");
    $("#viewers").textContent = names && words.viewing.replace("{names}", () => names);
  } else if (frame.type === "typing") {
    const colleague = words.staffTyping.replace("{name}", () => frame.name);
    $("#typing").textContent = frame.author === "customer" ? words.customerTyping : colleague;
    clearTimeout(typingTimer);
    typingTimer = setTimeout(() => ($("#typing").textContent = ""), 5000);
  }
}

function expectFrame() {
  clearTimeout(silence);
  silence = setTimeout(reconnect, SILENCE);
}

function connect() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/inbox/`);
  socket.onopen = sayWhatIsShown;
  socket.onclose = reconnect;
  socket.onmessage = ({ data }) => {
    failures = 0;
    $("#connection").hidden = true;
    expectFrame();
    hear(JSON.parse(data));
  };
  expectFrame();
}

function reconnect() {
  clearTimeout(silence);
  socket.onclose = socket.onmessage = null;
  socket.close();
  $("#connection").hidden = false;
  refresh(); // which notices a sign-out, and keeps the inbox going where sockets are blocked
  setTimeout(connect, Math.min(500 * 2 ** failures++, 10_000) * (1 + Math.random() / 2));
}

export function startLive() {
  let lastSeq;
  inbox.addEventListener("conversation-opened", sayWhatIsShown);
  inbox.addEventListener("conversation-shown", () => {
    if (lastSeq !== $("#head").dataset.seen) $("#typing").textContent = "";
    lastSeq = $("#head").dataset.seen;
  });
  connect();
}
