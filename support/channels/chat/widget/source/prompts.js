// What stands below the last message: buttons, forms, the queue, the lock and the rating.

const BURST_MS = 1500; // the messages of one turn are written together

function latestOffer(chat) {
  if (chat.outbox.length || chat.state.control === "closed") return {};
  if (!chat.id) return { choices: T.starters };
  const messages = chat.ordered;
  const last = messages.at(-1);
  for (const { author, at, extra } of messages.slice(chat.withPeople ? -1 : 0).reverse()) {
    if (author === "customer" || Date.parse(last.at) - Date.parse(at) > BURST_MS) break;
    // The buttons beside a card are alternatives to it, and go when it is decided.
    if (extra.cards?.some(({ action }) => action && chat.state.cards[action] !== "proposed")) break;
    if (extra.options || extra.choices || extra.form) return extra;
  }
  return {};
}

const codeLength = (chat) => chat.ordered.findLast(({ extra }) => extra.digits)?.extra.digits ?? 6;

function drawOffer(node, chat) {
  const { options = [], choices = [], form, draft: begun } = latestOffer(chat);
  const kind = form || (chat.state.needs_contact && "email");
  const contact = kind === "email" && chat.withPeople;
  // Nobody reads a locked conversation's request for a code while the agent is frozen.
  const choose = (label) => () =>
    chat.state.locked && label === T.newCode ? press(chat, "code/", {}, node) : say(label);
  const chips = (spec, labels) =>
    labels.length > 0 && el(spec, {}, labels.map((l) => button("chip", words("span", l), choose(l))));
  slot(node, [chat.key, options, choices, kind, begun, contact, codeLength(chat)], () => [
    chips(".options", options),
    kind && FORMS[contact ? "contact" : kind](chat, begun),
    chips(".choices", choices),
  ]);
}

const field = (name, label, attributes) =>
  el(`label.${name}`, {}, label, el("input", { name, value: draft[name], dir: "auto", maxlength: 200, ...attributes }));

function form(spec, fields, label, submit) {
  const onsubmit = (event) => {
    event.preventDefault();
    const values = [...new FormData(event.target)].map(([name, value]) => [name, value.trim()]);
    for (const [name] of values) noteTyping({ name, value: "" });
    submit(Object.fromEntries(values), event.target);
  };
  return el(`form.${spec}`, { onsubmit }, fields, el("button.primary", {}, label));
}

const REQUIRED = { required: "", pattern: ".*\\S.*" };
const emailField = (label) =>
  field("email", label, { type: "email", autocomplete: "email", dir: "ltr", maxlength: 254, required: "" });

const ADDRESS = {
  line1: "address-line1",
  line2: "address-line2",
  city: "address-level2",
  region: "address-level1",
  postcode: "postal-code",
  country: "country-name",
};

const FORMS = {
  email: () => form("box.inline", emailField(T.email), T.proceed, ({ email }) => say(email)),
  contact: (chat) =>
    form("box.inline", emailField(T.contact), T.save, (values, node) => press(chat, "contact/", values, node)),
  code(chat) {
    const length = codeLength(chat);
    const pattern = `\\s*(\\d[ \\-]?){${length}}\\s*`;
    const digits = { inputmode: "numeric", pattern, maxlength: 2 * length, dir: "ltr" };
    const input = field("code", fill(T.code, { length }), { autocomplete: "one-time-code", required: "", ...digits });
    return form("box.inline", input, T.verify, ({ code }) => say(code.replace(/\D/g, "")));
  },
  // An address that needs mending comes back filled in.
  address(_chat, begun) {
    const fields = Object.entries(ADDRESS).map(([name, token]) =>
      field(name, T.address[name], {
        autocomplete: `shipping ${token}`,
        ...(["line1", "city"].includes(name) && REQUIRED),
        ...(begun && { value: draft[name] || begun.address[name] }),
        "aria-invalid": begun?.faults.includes(name) && "true",
      }),
    );
    return form("box.address", fields, T.useAddress, (address) => {
      const { line1, line2, city, region, postcode, country } = address;
      const parts = [line1, line2, city, `${region} ${postcode}`.trim(), country];
      say(parts.filter(Boolean).join(", "), { address });
    });
  },
};

function drawStanding(node, chat) {
  const { locked, control, suspended, may_rate } = chat.state;
  const waiting = control === "waiting";
  const asksForCode = latestOffer(chat).form === "code";
  const queue = waiting && chat.queue;
  const told = Boolean(queue) && chat.ordered.at(-1)?.text.includes(queue.wait);
  const thanks = control === "closed" && chat.rated;
  slot(node, [chat.key, locked, asksForCode, waiting, queue, told, suspended, may_rate, thanks], () => [
    locked && !asksForCode && drawLock(chat),
    suspended.map((action) => drawSuspended(action, chat)),
    waiting && drawQueue(queue, told),
    may_rate ? drawRating(chat) : thanks && el("p.note", {}, T.rated),
  ]);
}

function drawLock(chat) {
  const box = el(
    ".box.centred",
    {},
    icon("lock"),
    el("strong", {}, T.locked),
    el("p", {}, HOSTED ? T.unlockByCode : T.unlock),
    button("primary", T.mailCode, () => press(chat, "code/", {}, box)),
  );
  return box;
}

function drawSuspended({ id, title }, chat) {
  const box = el(
    ".box.held",
    {},
    el("div", {}, el("small", {}, T.states.suspended), words("strong", title)),
    button("plain", T.withdraw, () => press(chat, `actions/${id}/decline/`, {}, box)),
  );
  return box;
}

function drawQueue(queue, told) {
  const place = queue?.position === 1 ? T.next : queue?.position ? fill(T.position, queue) : T.waiting;
  return el(
    ".box.centred",
    {},
    el("strong", {}, el("span.pulse"), place),
    !told && queue?.wait && el("p", {}, queue.wait),
    !HOSTED && button("link", T.meanwhile, () => show(new Chat())),
  );
}

// Asks again every 15 seconds, for as long as someone is looking at the answer.
function watchQueue(chat) {
  if (chat.state.control !== "waiting") return void (chat.queue = chat.queueAsked = null);
  if (Date.now() - chat.queueAsked < 14000) return;
  chat.queueAsked = Date.now();
  chat.call("queue/").then(
    (queue) => render((chat.queue = queue)),
    () => {}, // the place in the queue is a courtesy: waiting works without it
  );
}

function drawRating(chat) {
  const star = (score) =>
    el(
      "label",
      {},
      el("input", {
        type: "radio",
        name: "score",
        value: score,
        checked: Number(draft.score) === score,
        required: "",
        "aria-label": fill(T.stars, { score }),
      }),
      icon("star"),
    );
  const fields = [
    el("fieldset", {}, el("legend", {}, T.rate), el(".stars", {}, [1, 2, 3, 4, 5].map(star))),
    field("comment", T.comment, { maxlength: 1000, autocomplete: "off" }),
  ];
  return form("box.rating", fields, T.submitRating, async (values, node) => {
    chat.rated = await press(chat, "rating/", values, node);
    render();
  });
}
