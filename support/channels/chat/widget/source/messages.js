// Draws a conversation's messages and cards. A row is built once, so it is announced once.

const GROUP_MS = 5 * 60000;

// Returns the rows that are new.
function drawLog(log, chat) {
  const pending = [...chat.lost, ...chat.outbox].map((item) => ({ ...item, author: "customer", extra: {} }));
  const messages = [...chat.ordered, ...pending];
  const rows = new Map([...log.children].map((row) => [row.key, row]));
  // A card that is shown again takes its buttons along.
  const latest = {};
  for (const { seq, extra } of messages) for (const card of extra.cards || []) latest[card.action] = seq;
  const fresh = [];
  const wanted = messages.map((message, index) => {
    const key = message.client_id || message.seq;
    const row = rows.get(key) || newRow(key, message);
    if (!rows.delete(key)) fresh.push(row);
    updateRow(row, message, messages[index - 1], messages[index + 1], chat);
    for (const footer of row.querySelectorAll(".decision")) {
      drawDecision(footer, chat, latest[footer.action] === message.seq);
    }
    return row;
  });
  rows.forEach((row) => row.remove());
  wanted.forEach((row, index) => {
    if (log.children[index] !== row) log.insertBefore(row, log.children[index] || null);
  });
  return fresh;
}

function newRow(key, { author }) {
  const parts = [el(".day"), el(".who"), el(".body"), el(".meta")];
  return Object.assign(el(`.row.${author}`, {}, parts), { key });
}

function updateRow(row, message, before, after, chat) {
  const [day, who, body, meta] = row.children;
  const time = ({ at }) => (at ? Date.parse(at) : Date.now());
  const together = (a, b) =>
    a && b && a.author === b.author && (a.name || "") === (b.name || "") && time(b) - time(a) < GROUP_MS;
  const date = dayOf(time(message));
  const heading = date !== (before ? dayOf(time(before)) : T.today) && date;
  const speaker = !together(before, message) && speakerOf(message);
  const alert = message.lost ? T.lost : !message.seq && chat.delayed && storable(message).lost && T.stay;
  const receipt = alert || (!together(message, after) && receiptOf(message, chat));
  slot(day, heading, () => heading);
  slot(who, speaker, () => speaker && words("span", speaker));
  slot(body, [message.text, message.extra.photo && chat.state.verified], () => drawBody(message, chat));
  slot(meta, receipt, () => receipt);
  // Times and "Sending" would double what a screen reader says. That the team has it is news.
  meta.setAttribute("aria-hidden", !alert && message.recipient !== "staff");
  meta.classList.toggle("failed", Boolean(alert));
  row.classList.toggle("pending", !message.seq);
  row.classList.toggle("long", message.text.length > 70);
  row.seq = message.seq;
}

const speakerOf = ({ author, name }) => ({ customer: T.you, agent: T.ai, staff: name || T.team })[author];

function receiptOf({ seq, at, author, recipient }, chat) {
  if (!seq) return chat.delayed ? T.unsent : T.sending;
  if (author === "system") return false;
  return recipient === "staff" ? `${clock(at)} · ${T.reachedTeam}` : clock(at);
}

function drawBody({ author, text, extra }, chat) {
  if (extra.photo && chat.state.verified) return drawPhoto(extra.photo, chat);
  const structured = extra.lead || extra.cards || extra.options;
  const lead = structured ? extra.lead : text;
  return [
    lead && words("p.bubble", lead, { links: author !== "customer" }),
    (extra.cards || []).map(drawCard),
  ];
}

function drawCard({ kind, title, badge, rows = [], link: target, action, image }) {
  const line = ([label, value]) => el("div", {}, words("dt", label), words("dd", value));
  return el(
    `.card.${kind}`,
    { role: "group", "aria-label": title },
    // The title says what it shows. A picture that is gone, or that the page forbids, leaves no gap.
    image && el("img", { alt: "", referrerpolicy: "no-referrer", src: image, onerror: (event) => event.target.remove() }),
    el(".title", {}, words("strong", title), badge && words("span.badge", badge)),
    rows.length > 0 && el("dl", {}, rows.map(line)),
    target && el(".more", {}, link(target.label, target.url)),
    action && Object.assign(el(".decision"), { action }),
  );
}

function drawDecision(footer, chat, isLatest) {
  const status = chat.state.cards[footer.action];
  const decide = (verb) => () => press(chat, `actions/${footer.action}/${verb}/`, {}, footer);
  slot(footer, [status, isLatest], () => {
    if (!status || !isLatest) return null;
    if (status !== "proposed") {
      return el(`span.state.${status}`, {}, status === "done" && icon("tick"), T.states[status]);
    }
    return [button("primary", T.confirm, decide("confirm")), button("plain", T.decline, decide("decline"))];
  });
}

// A canvas, because an <img> cannot send our token and a strict page forbids blob: images.
function drawPhoto(id, chat) {
  const frame = el(".photo", {}, T.photo);
  chat
    .call(`photos/${id}/`)
    .then(createImageBitmap)
    .then((bitmap) => {
      const { width, height } = bitmap;
      const scale = Math.min(1, 600 / Math.max(width, height));
      const size = { width: Math.ceil(width * scale), height: Math.ceil(height * scale) };
      const canvas = el("canvas", { role: "img", "aria-label": T.photo, ...size });
      canvas.getContext("2d").drawImage(bitmap, 0, 0, size.width, size.height);
      frame.replaceChildren(canvas);
    })
    .catch(() => frame.replaceChildren(T.noPhoto));
  return frame;
}
