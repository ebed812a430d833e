// Brings the page in line with fresh HTML and touches only what differs, so that focus, selection
// and scrolling survive, and a screen reader announces only what is new.

export function show(parts) {
  const focused = document.activeElement;
  for (const fresh of [...parts.children]) {
    const old = document.getElementById(fresh.id);
    if (alike(old, fresh) && old.dataset.of === fresh.dataset.of) morph(old, fresh);
    else old.replaceWith(fresh);
  }
  if (!focused.isConnected) {
    (document.getElementById(focused.id) ?? document.getElementById("customer-name"))?.focus();
  }
}

const OURS = ["open", "aria-busy"]; // set in the browser, so the server knows nothing of them

const alike = (one, other) => one.nodeName === other.nodeName && one.id === other.id;

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!fresh.hasAttribute("data-keep")) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function morphAttributes(old, fresh) {
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (OURS.includes(name) || value === old.getAttribute(name)) continue;
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh) {
  const left = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    const place = (child.id ? left : left.slice(0, 1)).findIndex((node) => alike(node, child));
    if (place === -1) {
      old.insertBefore(child, left[0] ?? null);
    } else {
      left.splice(0, place).forEach((node) => node.remove());
      morph(left.shift(), child);
    }
  }
  left.forEach((node) => node.remove());
}
