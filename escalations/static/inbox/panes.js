// What is on screen: the queue, the search and the open conversation. The address bar holds all three.

import { show } from "./morph.js";
import { $, complain, inbox, on } from "./page.js";
import { fetchPart } from "./server.js";

const wanted = () => Object.fromEntries(new URLSearchParams(location.search));
const announce = (name) => inbox.dispatchEvent(new Event(name));

/** The conversation on screen, which lags behind the one asked for. Commands act on this one. */
export const shown = () => (inbox.dataset.view && $("#head").dataset.of) || null;
export const seen = () => Number($("#head").dataset.seen);
export const apiOf = (conversation) => `/api/v1/inbox/conversations/${conversation}/`;

/** One load at a time. Calls that come during a load share one more after it. */
function singly(load) {
  let running = Promise.resolve();
  let next = null;
  return () =>
    (next ??= running.then(() => {
      next = null;
      return (running = load().catch(complain));
    }));
}

const rows = () => [...inbox.querySelectorAll("#rows .row:not(details:not([open]) *)")];
const listed = () => [...new Set(rows().map((row) => row.dataset.open))];

// What stood above the open conversation when it was opened. A reply moves it, and finishing removes it.
let passed = { rows: [] };

function notePlace() {
  if (passed.address === location.search) return;
  const now = listed();
  passed = { address: location.search, rows: now.slice(0, Math.max(now.indexOf(wanted().c), 0)) };
}

const loadQueue = singly(async () => {
  const address = location.search;
  const parts = await fetchPart("queue", wanted());
  if (address !== location.search) return;
  show(parts);
  notePlace();
  announce("queue-shown");
});

const loadConversation = singly(async () => {
  const { c } = wanted();
  const before = shown();
  let parts = null;
  try {
    if (c) parts = await fetchPart(encodeURIComponent(c), { orders: $("#orders").dataset.version });
  } catch (error) {
    if (error.status !== 404) throw error;
    go({ c: "" }, "replaceState");
  }
  if (c !== wanted().c) return;
  if (parts) {
    const log = $("#log");
    const following = c !== before || log.scrollHeight - log.scrollTop - log.clientHeight < 80;
    show(parts);
    if (c !== before) inbox.dataset.view = "chat";
    if (following) scrollToEnd();
  } else {
    delete inbox.dataset.view;
  }
  if (shown() !== before) {
    $("#side").scrollTop = 0;
    announce("conversation-opened");
  }
  announce("conversation-shown");
});

export function scrollToEnd() {
  $("#log").scrollTop = $("#log").scrollHeight;
}

export const refresh = () => Promise.all([loadQueue(), loadConversation()]);

function go(changes, how = "pushState") {
  const query = Object.entries({ ...wanted(), ...changes }).filter(([, value]) => value);
  const search = `?${new URLSearchParams(query)}`;
  // Opening what is open already adds no step that Back would have to undo.
  history[search === location.search ? "replaceState" : how](null, "", location.pathname + search);
  if (Object.keys(changes).join() === "c") notePlace(); // now, for keys that come faster than pages
  return refresh();
}

function followAddress() {
  $("#search").value = wanted().q ?? "";
  refresh();
}

/** Forwards, that is the first one not yet passed, so nothing is skipped when the rows move. */
function neighbour(by) {
  const now = listed();
  if (by < 0) return passed.rows.findLast((each) => now.includes(each));
  return now.find((each) => each !== wanted().c && !passed.rows.includes(each));
}

export function step(by) {
  const c = neighbour(by);
  if (!c) return;
  rows().find((row) => row.dataset.open === c).focus();
  go({ c });
}

export function startPanes() {
  on("click", "[data-open], [data-queue]", async (link, event) => {
    if (event.metaKey || event.ctrlKey || event.shiftKey) return;
    event.preventDefault();
    if (link.dataset.queue) {
      $("#search").value = "";
      go({ queue: link.dataset.queue, q: "" });
    } else {
      await go({ c: link.dataset.open });
      // Otherwise the keyboard would have to cross the whole queue to reach the conversation.
      if (link.dataset.open && !document.activeElement.closest(".chat-pane, dialog")) {
        $("#customer-name")?.focus();
      }
    }
  });
  on("click", "#next", () => go({ c: neighbour(1) ?? listed().find((each) => each !== wanted().c) ?? "" }));
  on("click", "[data-side]", () => {
    inbox.dataset.view = inbox.dataset.view === "side" ? "chat" : "side";
    $(inbox.dataset.view === "side" ? "#side" : ".open-side").focus();
  });
  let searching;
  on("input", "#search", (box) => {
    clearTimeout(searching);
    searching = setTimeout(() => go({ q: box.value.trim() }, "replaceState"), 250);
  });
  addEventListener("popstate", followAddress);
  followAddress();
}
