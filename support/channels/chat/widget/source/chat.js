// One conversation: its messages and state, the socket that keeps them fresh, and its outbox.

const SILENCE_MS = 40000; // the server sends a frame every 15 seconds
const UNSTARTED = { revision: -1, control: "agent", cards: {}, suspended: [], hidden_seq: 0 };

class Chat {
  messages = new Map();
  state = UNSTARTED;
  shown = 0;
  failures = 0;

  constructor(key = uuid(), record = { customer: visitor.customer }) {
    const { outbox = [] } = record;
    Object.assign(this, { key, used: Date.now() }, record);
    this.outbox = outbox.filter(({ lost }) => !lost);
    this.lost = outbox.filter(({ lost }) => lost); // written on an earlier page, and never sent
  }

  get withPeople() {
    return ["waiting", "staff"].includes(this.state.control);
  }

  get ordered() {
    return [...this.messages.values()].sort((a, b) => a.seq - b.seq);
  }

  // The last message with nothing missing before it.
  get complete() {
    let seq = this.state.hidden_seq;
    while (this.messages.has(seq + 1)) seq++;
    return seq;
  }

  get blank() {
    return !this.id && !this.outbox.length && !this.lost.length;
  }

  get unread() {
    return this.ordered.filter(({ seq, author }) => seq > this.shown && author !== "customer").length;
  }

  call(path, body) {
    return request(`conversations/${this.id}/${path}`, body, this.token);
  }

  save(changes) {
    Object.assign(this, changes);
    if (!this.ended) this.stored = patchRecord(this.key, { customer: this.customer, ...changes });
  }

  // Stops listening and shows nothing more, whatever is still in flight.
  end() {
    this.ended = true;
    this.disconnect();
    clearTimeout(this.resend);
  }

  hide() {
    this.messages.clear();
    this.state = UNSTARTED;
  }

  // Callers at the same time share one request, so that a double click starts one conversation.
  ready() {
    return (this.readying ||= (this.id ? this.renew() : this.start()).finally(() => {
      this.readying = null;
    }));
  }

  async start() {
    const identity = visitor.jwt;
    const started = await request("conversations/", { identity }).catch((error) => {
      if (error.status !== 401) throw error;
      identityRefused(error);
      return request("conversations/", {}); // a guest can still prove who they are with a code
    });
    const { id, token } = readRecord(this.key)?.id ? readRecord(this.key) : started;
    this.renewed = identity;
    this.save({ id, token, customer: subjectOf(identity), used: Date.now() });
    setTimeout(() => this.connect());
  }

  async renew() {
    const { jwt, customer } = visitor;
    if (!jwt || this.renewed === jwt || this.ended) return;
    try {
      await this.call("identity/", { identity: jwt });
      this.save({ customer });
    } catch (error) {
      if (error.status !== 401) throw error;
      // What began as a guest's conversation may be somebody else's by now.
      if (!this.customer || error.code === "IDENTITY_MISMATCH") throw { status: 404, foreign: true };
      identityRefused(error);
    }
    this.renewed = jwt;
    await this.renew(); // the visitor may have changed meanwhile
  }

  // Reads over HTTP first, so that the chat still works where sockets are blocked.
  async connect() {
    this.disconnect();
    if (!this.id || this.ended) return;
    const attempt = (this.attempt = {});
    const after = () => (this.state.locked ? 0 : this.complete);
    try {
      await this.ready();
      const transcript = await this.call(`?after=${after()}`);
      if (attempt !== this.attempt) return;
      this.apply(transcript);
      this.listen(after());
    } catch (error) {
      if (attempt !== this.attempt) return;
      if (error.status === 404) return recover(this, error);
      this.trouble = willPass(error) ? T.offline : error.message;
      this.reconnectSoon();
      render();
    }
  }

  listen(after) {
    const url = `${SERVER.replace("http", "ws")}/ws/conversations/${this.id}/`;
    const socket = (this.socket = quietly(() => new WebSocket(url)));
    if (!socket) return this.reconnectSoon();
    const watch = () => {
      clearTimeout(this.timer);
      this.timer = setTimeout(() => this.connect(), SILENCE_MS);
    };
    watch();
    socket.onopen = () => socket.send(JSON.stringify({ token: this.token, after, progress: true }));
    socket.onclose = () => this.reconnectSoon();
    socket.onmessage = ({ data }) => {
      const frame = JSON.parse(data);
      this.failures = 0;
      watch();
      if (frame.type === "typing") this.showTyping(true);
      else if (frame.type === "progress") render((this.progress = frame.text));
      else this.apply(frame);
    };
  }

  reconnectSoon() {
    this.disconnect();
    const wait = Math.min(500 * 2 ** this.failures++, 15000);
    // The jitter keeps every browser from coming back at once after a restart.
    this.timer = setTimeout(() => this.connect(), wait * (0.5 + Math.random() / 2));
  }

  disconnect() {
    clearTimeout(this.timer);
    if (this.socket) {
      this.socket.onclose = this.socket.onmessage = null;
      this.socket.close();
    }
    this.socket = this.attempt = null;
  }

  apply({ messages, ...state }) {
    const before = this.state;
    // A late frame's state is stale, but no other frame carries its messages.
    if (state.revision >= before.revision) this.state = state;
    this.trouble = null;
    if (!this.state.busy || messages.some(({ seq }) => !this.messages.has(seq))) this.progress = null;
    this.shown = Math.max(this.shown, state.shown_seq);
    messages.forEach((message) => this.add(message));
    for (const seq of this.messages.keys()) if (seq <= this.state.hidden_seq) this.messages.delete(seq);
    const finished = ([id, status]) => /done|requested/.test(status) && before.cards[id] !== status;
    const watched = before !== UNSTARTED && !before.locked;
    if (watched && Object.entries(this.state.cards).some(finished)) tellPage("changed");
    if (this.state.locked && !before.locked) {
      if (visitor.jwt) tellPage("expired");
      else if (this === active) clearDraft(); // this is how a guest is signed out
    }
    const over = this.state.control === "closed" && !this.unread;
    if (over !== Boolean(this.over)) this.save({ over });
    render();
  }

  add(message) {
    if (message.author === "staff" && !this.messages.has(message.seq)) this.typing = false;
    this.messages.set(message.seq, message);
    if ([...this.outbox, ...this.lost].some(({ client_id }) => client_id === message.client_id)) this.settle(message);
  }

  markShown(onScreen) {
    const seq = Math.min(onScreen, this.complete);
    if (seq <= this.shown) return;
    this.shown = seq;
    // If this is lost, the worst that follows is an e-mail about something already read.
    this.call("read/", { seen: this.shown }).catch(() => {});
  }

  showTyping(typing) {
    this.typing = typing;
    clearTimeout(this.typingEnds);
    if (typing) this.typingEnds = setTimeout(() => this.showTyping(false), 6000);
    render();
  }

  tellTyping() {
    if (!this.withPeople || this.socket?.readyState !== 1 || performance.now() - this.typed < 2500) return;
    this.typed = performance.now();
    this.socket.send('{"type":"typing"}');
  }

  // The stored outbox is changed and never replaced, because other tabs write to it too.
  changeOutbox(change) {
    const outbox = change(this.outbox);
    this.save({ outbox: change(readRecord(this.key)?.outbox || []).map(storable) });
    this.outbox = outbox;
  }

  settle({ client_id }) {
    const without = (items) => items.filter((item) => item.client_id !== client_id);
    this.lost = without(this.lost);
    this.changeOutbox(without);
  }

  send(text, more) {
    // `seen` is fixed now: a "yes" that is delivered late must not agree to a later card.
    const item = { client_id: uuid(), text, seen: this.shown, ...more };
    this.lost.forEach((told) => this.settle(told));
    this.changeOutbox((items) => [...items, item]);
    this.flush();
  }

  // In order and one at a time. The server stores a client_id once, so repeating is safe.
  async flush() {
    if (this.flushing) return;
    this.flushing = true;
    clearTimeout(this.resend);
    while (this.outbox.length && !this.ended) {
      const [item] = this.outbox;
      try {
        await this.ready();
        if (!this.ended) this.add(await this.deliver(item));
        this.delayed = null;
        if (this.socket?.readyState !== 1 && this.failures) this.catchUp();
      } catch (error) {
        if (willPass(error) || error.status === 429) {
          this.delayed = willPass(error) && error.code !== "BUSY" ? T.offline : error.message;
          this.resend = setTimeout(() => this.flush(), 4000);
          break;
        }
        if (error.status === 404) {
          recover(this, error);
          break;
        }
        this.delayed = null;
        this.settle(item);
        if (!this.ended) giveBack(item, error);
      }
      render();
    }
    this.flushing = false;
    render();
  }

  deliver(item) {
    if (!item.photo) return this.call("messages/", item);
    const form = new FormData();
    form.set("client_id", item.client_id);
    form.set("photo", item.photo);
    return this.call("photos/", form);
  }

  catchUp() {
    this.failures = 0;
    this.connect();
  }
}
