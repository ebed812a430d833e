// Builds elements. Nothing here parses markup, so text stays text.

// el("p.note", { title: "…", onclick() {} }, child, child…). A false or null part is left out.
function el(spec, attributes, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  for (const [name, value] of Object.entries(attributes || {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(2).filter(Boolean));
  return node;
}

// Redraws only when the facts change, which spares focus, typed values and screen readers.
function slot(node, facts, draw) {
  const signature = JSON.stringify(facts);
  if (node.signature === signature) return;
  node.signature = signature;
  node.replaceChildren(...[draw()].flat(2).filter(Boolean));
}

const ICONS = {
  chat: "M21 11.5a8.5 8.5 0 0 1-12.3 7.6L3 21l1.9-5.7A8.5 8.5 0 1 1 21 11.5z",
  close: "M6 6l12 12M18 6L6 18",
  send: "M12 19V5M5.5 11.5L12 5l6.5 6.5",
  down: "M12 5v14M5.5 12.5L12 19l6.5-6.5",
  list: "M3.5 12a8.5 8.5 0 1 0 2.8-6.3L3.5 8.5M3.5 4v4.5H8M12 8v4.5l3 1.5",
  photo: "M6 4h12a2 2 0 0 1 2 2v12a2 2 0 0 1-2 2H6a2 2 0 0 1-2-2V6a2 2 0 0 1 2-2zM4 17l5-5 4 4 2-2 5 5M15 9h.01",
  person: "M12 12a4 4 0 1 0 0-8 4 4 0 0 0 0 8zM4.5 20a7.8 7.8 0 0 1 15 0",
  spark: "M12 3l2.2 6.8L21 12l-6.8 2.2L12 21l-2.2-6.8L3 12l6.8-2.2z",
  tick: "M5 12.5l4.5 4.5L19 7.5",
  lock: "M6 11h12v9H6zM8.5 11V8a3.5 3.5 0 0 1 7 0v3",
  star: "M12 3l2.7 5.8 6.3.8-4.6 4.4 1.2 6.3-5.6-3.1-5.6 3.1 1.2-6.3L3 9.6l6.3-.8z",
};

function icon(name) {
  const make = (tag) => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const svg = make("svg");
  svg.setAttribute("viewBox", "0 0 24 24");
  svg.setAttribute("aria-hidden", "true");
  svg.appendChild(make("path")).setAttribute("d", ICONS[name]);
  return svg;
}

const button = (kind, label, onclick) => el(`button.${kind}`, { type: "button", onclick }, label);

const iconButton = (name, label, onclick) =>
  el("button.icon", { type: "button", "aria-label": label, title: label, onclick }, icon(name));

// Anything but a web address or a path on our server comes back as plain text.
function link(label, address) {
  const url = /^(https?:\/\/|\/(?![/\\]))/i.test(address) && quietly(() => new URL(address, SERVER));
  if (!url || (address[0] === "/" && url.origin !== SERVER)) return label;
  return el("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, label);
}

const RIGHT_TO_LEFT = /[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const NUMBER = /([#$€£¥₪+-]?[A-Za-z-]{0,12}\d(?:[.,:/-]?\w| \d)*%?)/;
// An address holds letters of any script, and brackets in pairs. It does not end in punctuation.
// Chinese, Japanese and Korean put no space after it, so it ends where they follow a Latin word.
const WEB_ADDRESS =
  /(https?:\/\/(?:(?!,http|(?=[\u2e80-\ud7ff])(?<=[/.=][\w-]*[a-z\d]{2}|[,;:!?]))[\p{L}\p{M}\p{N}!#-'*-;=?@_~|]|\([^\s()]*\)|\[[^\s[\]]*\])+(?<![!'*,.:;?]))/iu;

const wrapMatches = (text, pattern, wrap, rest = String) =>
  text.split(pattern).flatMap((part, index) => (index % 2 ? wrap(part) : rest(part)));

// Beside Arabic or Hebrew, a browser would reorder the parts of "#10-02" or "$14.50".
function words(spec, text, { links } = {}) {
  const isolate = (part) => el("bdi", { dir: "ltr" }, part);
  const plain = (part) => (RIGHT_TO_LEFT.test(text) ? wrapMatches(part, NUMBER, isolate) : part);
  const linked = (address) => isolate(link(address, address));
  return el(spec, { dir: "auto" }, links ? wrapMatches(text, WEB_ADDRESS, linked, plain) : plain(text));
}

const clock = (at) => new Date(at).toLocaleTimeString(LANGUAGE, { timeStyle: "short" });

function dayOf(at) {
  const date = new Date(at);
  if (date.toDateString() === new Date().toDateString()) return T.today;
  return date.toLocaleDateString(LANGUAGE, { dateStyle: "medium" });
}
