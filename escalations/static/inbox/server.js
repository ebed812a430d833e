// Requests. Each failure becomes an Error whose message is fit to show.

import { inbox, words } from "./page.js";

// Longer than the server waits for a store or for Claude, so that its own answer comes first.
const PATIENCE = 90_000;

async function request(url, options, patience = PATIENCE) {
  try {
    return await fetch(url, { ...options, signal: AbortSignal.timeout(patience) });
  } catch {
    throw new Error(words.offline);
  }
}

/** An error that is `refused` changed nothing. After any other, that is not known. */
export async function post(url, body = {}, { patience, draft = "" } = {}) {
  const options = {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": inbox.dataset.csrf, "X-Draft": draft },
    body: JSON.stringify(body),
    keepalive: true, // a reply still goes out if the tab is closed straight after Enter
  };
  const response = await request(url, options, patience);
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw Object.assign(new Error(answer.message ?? words.failed), { refused: response.status < 500 });
  }
  return answer;
}

/** HTML from Django's templates, which have escaped whatever people wrote. */
export async function fetchPart(path, query = {}) {
  const response = await request(`/admin/inbox/${path}/?${new URLSearchParams(query)}`);
  if (response.redirected || response.status === 403) {
    inbox.replaceChildren(); // signed out or disabled: nothing stays on the screen
    location.reload();
    return new Promise(() => {});
  }
  if (!response.ok) throw Object.assign(new Error(words.failed), { status: response.status });
  const template = document.createElement("template");
  template.innerHTML = await response.text();
  template.content.querySelectorAll("time").forEach(writeTime);
  return template.content;
}

const language = document.documentElement.lang;
const UNITS = [["day", 1440], ["hour", 60], ["minute", 1]];

function writeTime(time) {
  const moment = new Date(time.dateTime);
  if ("ago" in time.dataset) {
    const minutes = Math.max(Date.now() - moment, 0) / 60_000;
    const [unit, size] = UNITS.find(([, size]) => minutes >= size) ?? UNITS.at(-1);
    const style = { style: "unit", unit, unitDisplay: "narrow" };
    time.textContent = Math.floor(minutes / size).toLocaleString(language, style);
  } else {
    const today = moment.toDateString() === new Date().toDateString();
    const day = today ? {} : { month: "short", day: "numeric" };
    time.textContent = moment.toLocaleString(language, { ...day, hour: "numeric", minute: "2-digit" });
  }
}
