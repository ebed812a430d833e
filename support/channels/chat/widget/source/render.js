// Brings the screen in line with the state. Cheap enough to call after every change.

const NEAR_END = 24; // pixels

let drawn = null; // the conversation whose history is in the log

function render() {
  const hadFocus = panel.contains(root.activeElement);
  frame.classList.toggle("dark", options.theme ? options.theme === "dark" : DARK.matches);
  launcher.hidden = panel.open;
  if (drawn !== active) for (const node of [log, offer, standing, earlier]) slot(node, uuid(), () => null);
  if (panel.open) renderPanel(active);
  const unread = [...chats.values()].reduce((sum, chat) => sum + chat.unread, 0);
  const count = panel.open ? 0 : unread;
  const lost = !panel.open && [...chats.values()].some((chat) => chat.lost.length);
  slot(badge, [count, lost], () => (lost ? "!" : count > 0 && (count > 9 ? "9+" : `${count}`)));
  slot(news, [count, lost], () => (lost ? T.lost : count > 0 && fill(T.unread, { count })));
  listButton.classList.toggle("dotted", unread > active.unread);
  // The button that was pressed is often gone now, and focus must not fall out to the page.
  const focused = root.activeElement;
  if (hadFocus && panel.open && (!focused || focused.disabled || !focused.offsetParent)) focusChat();
}

function renderPanel(chat) {
  const { control, verified } = chat.state;
  const conversations = listConversations();
  const others = conversations.filter(({ id }) => id !== chat.id);
  const staff = control === "staff" && chat.ordered.findLast(({ author }) => author === "staff");
  const status = listing ? T.conversations : staff?.name || T.controls[control];
  slot(subtitle, status, () => words("span", status));
  slot(avatar, chat.withPeople, () => icon(chat.withPeople ? "person" : "spark"));
  listButton.hidden = Boolean(HOSTED) || !(conversations.length || listing);
  listButton.setAttribute("aria-pressed", listing);
  scroller.hidden = footer.hidden = listing;
  list.hidden = !listing;
  const problem = warning || chat.delayed || chat.trouble;
  slot(notice, problem, () => problem && el("p", {}, problem));
  slot(list, listing && conversations, () => listing && [
    el(".entries", {}, conversations.map(drawEntry)),
    button("primary", T.newConversation, () => show(new Chat())),
  ]);
  if (listing) return;

  const recent = chat.blank ? others.slice(0, 3) : [];
  slot(earlier, recent, () => recent.length > 0 && [el("h3", {}, T.earlier), recent.map(drawEntry)]);
  welcome.hidden = Boolean(chat.state.locked);
  person.disabled = chat.withPeople;
  attach.hidden = !verified && (control !== "staff" || chat.state.locked);
  input.placeholder = chat.withPeople ? T.writeToTeam : T.write;
  renderConversation(chat);
}

function renderConversation(chat) {
  // History that is only being loaded is not news, and is not read out.
  const loading = Boolean(chat.id) && chat.state === UNSTARTED && !chat.outbox.length && !log.firstChild;
  const live = drawn === chat && !log.loading;
  log.setAttribute("aria-live", live ? "polite" : "off");
  log.loading = loading;
  drawn = chat;
  const answer = drawLog(log, chat).find((row) => !row.matches(".customer"));
  const doing = chat.typing ? T.typing : chat.state.busy ? T.working : loading && !chat.trouble && T.loading;
  const progress = chat.state.busy && chat.progress;
  slot(activity, [doing, progress], () =>
    progress
      ? el(".dots", {}, el("span.pulse"), words("span", progress))
      : doing && [el(".dots", {}, el("i"), el("i"), el("i")), el("span.unseen", {}, doing)],
  );
  drawOffer(offer, chat);
  drawStanding(standing, chat);
  if (pinned) scrollToEnd();
  // A long answer is read from its start.
  if (pinned && live && answer && answer.offsetTop < scroller.scrollTop - NEAR_END) {
    scroller.scrollTop = answer.offsetTop;
    pinned = false;
  }
  if (!document.hidden) watchQueue(chat);
  noteWhatIsShown();
}

function noteWhatIsShown() {
  const bottom = scroller.scrollTop + scroller.clientHeight - NEAR_END;
  const last = [...log.children].findLast((row) => row.seq && row.offsetTop < bottom);
  if (last && !document.hidden) active.markShown(last.seq);
  jump.hidden = pinned || !active.unread;
}

function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
}

function followScrolling() {
  if (!scroller.clientHeight) return; // being hidden resets the position
  pinned = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_END;
  noteWhatIsShown();
}
