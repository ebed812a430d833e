// The launcher and the panel, and opening and closing it.

const PHONE = matchMedia("(max-width: 520px), (max-height: 480px)");
const TOUCH = matchMedia("(pointer: coarse)");
const DARK = matchMedia("(prefers-color-scheme: dark)");
const NAME = SETTINGS.name || T.support;

let listing = false; // the list of conversations is showing, not one of them
let pinned = true; // the reader is at the end of the conversation
let warning = null;

const badge = el("span.count", { "aria-hidden": true });
const news = el(".unseen", { id: "news", role: "status" });
const launcher = el(
  "button.launcher",
  { type: "button", "aria-label": T.open, "aria-haspopup": "dialog", "aria-describedby": "news", onclick: launch },
  icon("chat"),
  badge,
);

const avatar = el(".avatar");
const subtitle = el("p");
const listButton = iconButton("list", T.conversations, () => {
  listing = !listing;
  pinned = true;
  if (listing) loadHistory();
  render();
});
const header = el(
  ".header",
  {},
  avatar,
  el(".heading", {}, words("h2", NAME), subtitle),
  listButton,
  !HOSTED && iconButton("close", T.close, () => close()),
);

const welcome = el(
  ".row.agent.welcome",
  {},
  el("p.note", {}, T.disclosure),
  el(".who", {}, T.ai),
  el(".body", {}, words("p.bubble", SETTINGS.greeting || T.greeting, { links: true })),
);
const earlier = el(".earlier");
const log = el(".log", { role: "log", "aria-label": T.conversation });
const activity = el(".activity", { role: "status" });
const offer = el(".offer", { "aria-live": "polite" });
const standing = el(".standing", { "aria-live": "polite" });
const content = el(".content", {}, welcome, log, activity, offer, standing, earlier);
const scroller = el(".scroller", { tabindex: 0, role: "group", "aria-label": NAME, onscroll: followScrolling }, content);
const jump = button("jump", [icon("down"), T.newMessages], () => render((pinned = true)));
const list = el(".list");
const notice = el(".notice", { role: "alert" });

const input = el("textarea", {
  name: "message",
  rows: 1,
  dir: "auto",
  enterkeyhint: "send",
  "aria-label": T.message,
  oninput() {
    fitInput();
    active.tellTyping();
  },
  onkeydown(event) {
    // Enter also picks a candidate in an input method. Safari says so only through key code 229.
    if (event.key !== "Enter" || event.shiftKey || event.isComposing || event.keyCode === 229) return;
    event.preventDefault();
    submit();
  },
  onpaste({ clipboardData }) {
    if (!attach.hidden && !clipboardData.getData("text")) [...clipboardData.files].forEach(sendPhoto);
  },
});
const picker = el("input", {
  type: "file",
  accept: [...SETTINGS.photoTypes, ".heic"],
  multiple: "",
  hidden: "",
  onchange() {
    [...picker.files].forEach(sendPhoto);
    picker.value = "";
  },
});
const attach = iconButton("photo", T.attach, () => picker.click());
const sendButton = iconButton("send", T.send, submit);
sendButton.classList.add("send");
// Keeps a phone's keyboard up between messages.
sendButton.addEventListener("mousedown", (event) => event.preventDefault());
const person = button("link", [icon("person"), T.person], () => press(active, "person/", {}, person));
const footer = el(
  ".footer",
  {},
  jump,
  el(".composer", {}, input, picker, attach, sendButton),
  el(".bar", {}, person, SETTINGS.privacy && link(T.privacy, SETTINGS.privacy)),
);

const panel = el(
  "dialog.panel",
  {
    "aria-label": fill(T.chatWith, { name: NAME }),
    onkeydown(event) {
      event.stopPropagation(); // the shop's keyboard shortcuts cannot tell that this is typing
      if (event.key === "Escape" && !event.isComposing && event.keyCode !== 229) close();
    },
    oninput: ({ target }) => noteTyping(target),
    oncancel: (event) => event.target === panel && close(),
  },
  header,
  scroller,
  list,
  notice,
  footer,
);
const frame = el(HOSTED ? ".frame.hosted" : ".frame", { lang: LANGUAGE }, launcher, news, panel);
const host = el("counterhand-chat");
const root = host.attachShadow({ mode: "open" });

function mount() {
  // A constructed sheet is not an inline style, so a strict content security policy allows it.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(CSS);
  root.adoptedStyleSheets = [sheet];
  root.append(frame);
  // Beside the body, which Turbo and its like replace on every click.
  document.documentElement.append(host);
  // The second click of a double click would land on whatever the first one brought up.
  const ignoreRepeat = (event) => event.detail > 1 && (event.preventDefault(), event.stopPropagation());
  frame.addEventListener("click", ignoreRepeat, true);
  const keepEndInView = new ResizeObserver(() => pinned && scrollToEnd());
  keepEndInView.observe(scroller);
  keepEndInView.observe(content);
  DARK.addEventListener("change", () => render());
  PHONE.addEventListener("change", () => panel.open && showPanel());
  for (const name of ["resize", "scroll"]) visualViewport.addEventListener(name, fitToKeyboard);
}

// A phone's keyboard covers the page instead of shrinking it.
function fitToKeyboard() {
  const { height, offsetTop, scale } = visualViewport;
  frame.style.setProperty("--height", scale > 1.01 ? "" : `${height}px`);
  frame.style.setProperty("--top", scale > 1.01 ? "" : `${offsetTop}px`);
}

function fitInput() {
  input.style.height = "auto";
  if (input.value) input.style.height = `${input.scrollHeight}px`;
  sendButton.classList.toggle("ready", Boolean(input.value.trim()));
}

// Where it covers the page it is modal, so that neither Tab nor a screen reader strays behind it.
function showPanel() {
  panel.close();
  if (PHONE.matches && !HOSTED) panel.showModal();
  else panel.setAttribute("open", "");
}

function launch() {
  const unread = [active, ...chats.values()].find((chat) => chat.unread || chat.lost.length);
  if (unread) show(unread);
  else open();
}

function open({ quiet } = {}) {
  if (!panel.open) {
    takeUpLatest(); // another tab may have begun one
    drawn = null;
    showPanel();
    pinned = true;
    if (!active.attempt) active.connect();
    if (!active.id) loadHistory();
  }
  listing = false;
  rememberTab();
  render();
  fitInput();
  if (!quiet) focusChat();
}

function close() {
  if (HOSTED) return;
  panel.close();
  rememberTab();
  render();
  launcher.focus();
}

// Focusing the text box on a phone would cover the answer with the keyboard.
const focusChat = () => (TOUCH.matches ? scroller : input).focus({ preventScroll: true });
