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
  const response = await fetch(document.body.dataset.here);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (mine !== latestRefresh) return; // a slow answer must not overwrite a newer one
  for (const part of document.querySelectorAll("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh) part.replaceWith(fresh);
  }
}

window.addEventListener("counterhand:changed", refresh);

document.addEventListener("click", (event) => {
  const button = event.target.closest("[data-say]");
  if (button) say(button.dataset.say);
});

document.querySelector(".offers")?.addEventListener("change", ({ target }) => {
  document.getElementById("price").value = target.dataset.price;
  document.querySelector(".product > .picture").dataset.tint = target.dataset.tint;
});
