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

const loadQueue = singly(async () => {
  const address = location.search;
  const parts = await fetchPart("queue", wanted());
  if (address !== location.search) return;
  show(parts);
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
  history[how](null, "", `${location.pathname}?${new URLSearchParams(query)}`);
  return refresh();
}

function followAddress() {
  $("#search").value = wanted().q ?? "";
  refresh();
}

export function step(by) {
  const rows = [...inbox.querySelectorAll("#rows .row")].filter((row) => row.checkVisibility());
  const at = rows.findLastIndex((row) => row.dataset.open === wanted().c);
  const first = rows.findIndex((row) => row.dataset.open === wanted().c);
  const row = rows[at === -1 ? 0 : (by > 0 ? at : first) + by];
  row?.focus();
  if (row) go({ c: row.dataset.open });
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
