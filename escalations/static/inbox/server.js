// Requests. Each failure becomes an Error whose message is fit to show.

import { inbox, words } from "./page.js";

async function request(url, options) {
  try {
    return await fetch(url, options);
  } catch {
    throw new Error(words.offline);
  }
}

export async function post(url, body = {}) {
  const response = await request(url, {
    method: "POST",
    headers: { "Content-Type": "application/json", "X-CSRFToken": inbox.dataset.csrf },
    body: JSON.stringify(body),
    keepalive: true, // a reply still goes out if the tab is closed straight after Enter
  });
  const answer = await response.json().catch(() => ({}));
  if (!response.ok) throw new Error(answer.message ?? words.failed);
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
