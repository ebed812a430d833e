// The visitor's other conversations: those in this browser, and a customer's on any device.

let elsewhere = [];

async function loadHistory() {
  const identity = visitor.jwt;
  if (!identity) return;
  const answer = await request("widget/history/", { identity }).catch(() => null);
  if (answer && identity === visitor.jwt) elsewhere = answer.results;
  render();
}

function listConversations() {
  const entries = new Map(elsewhere.map((entry) => [entry.id, entry]));
  for (const chat of chats.values()) {
    const last = chat.ordered.at(-1);
    const title = chat.ordered.find(({ author }) => author === "customer")?.text;
    const known = last ? { at: last.at, control: chat.state.control, unread: chat.unread } : {};
    const entry = { id: chat.id, at: chat.used, title, ...entries.get(chat.id), ...known };
    if (chat.id) entries.set(chat.id, entry);
  }
  return [...entries.values()].sort((a, b) => new Date(b.at) - new Date(a.at));
}

function drawEntry({ id, title, at, control, unread }) {
  const about = [dayOf(at), clock(at), T.controls[control]].filter(Boolean).join(" · ");
  const label = [
    el("span.what", {}, words("strong", title || T.conversation), el("small", {}, about)),
    unread > 0 && el("span.count", { role: "img", "aria-label": fill(T.unread, { count: unread }) }, `${unread}`),
  ];
  return button("entry", label, () => openConversation(id).catch(({ message }) => warn(message)));
}

async function openConversation(id) {
  const here = [...chats.values()].find((chat) => chat.id === id);
  if (here) return show(here);
  const { customer, jwt: identity } = visitor;
  const { token } = await request(`widget/history/${id}/`, { identity });
  if (customer !== visitor.customer) return;
  const chat = new Chat();
  chat.renewed = identity;
  chat.save({ id, token });
  show(chat);
}

// A token ends when its conversation moves to another browser. A customer can get a new one.
async function recover(chat, { foreign }) {
  if (chat.recovering || chat.ended) return;
  if (HOSTED) return location.reload();
  chat.recovering = true;
  try {
    if (foreign || !chat.customer) throw { status: 404 };
    const { token } = await request(`widget/history/${chat.id}/`, { identity: visitor.jwt });
    chat.save({ token });
    chat.connect();
    chat.flush();
  } catch (error) {
    if (chat.ended) return;
    if (willPass(error)) return chat.reconnectSoon();
    const text = [...chat.lost, ...chat.outbox].map((item) => withoutSecrets(item.text)).join("\n");
    const missed = !foreign && (text || (chat === active && panel.open));
    if (foreign && chat === active) clearDraft();
    forget(chat);
    if (missed) giveBack({ text }, { message: T.moved });
    render();
  } finally {
    chat.recovering = false;
  }
}
