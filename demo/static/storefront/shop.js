// Joins the storefront to the chat widget. Shopping works without any of this.

function say(text) {
  const open = () => window.Counterhand.open(text);
  if (window.Counterhand) open();
  // The widget loads asynchronously, so a quick click can come first.
  else document.querySelector('script[src="/widget.js"]').addEventListener("load", open);
}

let latestRefresh = 0;

async function refresh() {
  const mine = ++latestRefresh;
  const response = await fetch(document.body.dataset.here).catch(() => null);
  if (!response?.ok) return; // the page stays as it is until the server is back
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== latestRefresh) return; // a slow answer must not overwrite a newer one
  // Another tab has switched customer, and half of this page would still be the last one's.
  if (page.body.dataset.customer !== document.body.dataset.customer) return location.replace(response.url);
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.textContent !== part.textContent) part.replaceWith(fresh);
  }
}

const refreshIfSeen = () => document.hidden || refresh();

window.addEventListener("counterhand:changed", refresh);
document.addEventListener("visibilitychange", refreshIfSeen);
// A code is asked for in the chat, and arrives while the mailbox is open beside it.
if (document.getElementById("mail")) setInterval(refreshIfSeen, 3000);

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-say]");
  if (button) say(button.dataset.say);
});

document.querySelector(".offers")?.addEventListener("change", ({ target }) => {
  document.getElementById("price").value = target.dataset.price;
  document.querySelector(".product > .picture").dataset.tint = target.dataset.tint;
});
