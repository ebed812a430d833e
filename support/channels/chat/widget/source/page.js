// What the host page told us. The server joins these files into one function, with SETTINGS and CSS.

const script = document.currentScript;
const options = script.dataset;
const SERVER = new URL(script.src).origin;
// On the page that an e-mailed link opens, the chat is the whole page and has one conversation.
const HOSTED = options.conversation;

function pickLanguage() {
  const known = Object.keys(SETTINGS.strings);
  for (const tag of [options.lang, document.documentElement.lang, ...navigator.languages]) {
    const wanted = (tag || "").toLowerCase();
    const related = known.find((code) => code.split("-")[0] === wanted.split(/[-_]/)[0]);
    if (related) return known.includes(wanted) ? wanted : related;
  }
  return known[0];
}

const LANGUAGE = pickLanguage();
const T = SETTINGS.strings[LANGUAGE];

const fill = (text, values) => text.replace(/%\((\w+)\)s/g, (_, name) => values[name]);
const tellPage = (name) => dispatchEvent(new CustomEvent(`counterhand:${name}`));

// Who the shop says is signed in. Only the server checks the signature.
const visitor = { jwt: null, customer: null };

function subjectOf(jwt) {
  try {
    return String(JSON.parse(atob(jwt.split(".")[1].replace(/-/g, "+").replace(/_/g, "/"))).sub);
  } catch {
    return jwt ? "unreadable" : null;
  }
}

// crypto.randomUUID exists only on https pages.
const uuid = () =>
  "xxxxxxxx-xxxx-4xxx-8xxx-xxxxxxxxxxxx".replace(/x/g, () =>
    (crypto.getRandomValues(new Uint8Array(1))[0] % 16).toString(16),
  );

// Rejects with the API's error and its status. Status 0 means that no answer came.
async function request(path, body, token) {
  const headers = { "Accept-Language": LANGUAGE };
  const upload = body instanceof FormData;
  if (token) headers.Authorization = `Bearer ${token}`;
  if (body && !upload) headers["Content-Type"] = "application/json";
  let response;
  try {
    response = await fetch(`${SERVER}/api/v1/${path}`, {
      method: body ? "POST" : "GET",
      body: upload ? body : JSON.stringify(body),
      headers,
      credentials: "omit",
      signal: AbortSignal.timeout(upload ? 120000 : 20000),
    });
    if (response.status === 204) return null;
    if (response.headers.get("Content-Type") === "image/jpeg") return await response.blob();
    if (response.ok) return await response.json();
  } catch {
    // A browser does not tell a page whether it was the network or CORS.
    if (navigator.onLine) console.warn(`Counterhand: no answer. Is ${location.origin} under Allowed origins?`);
    throw { status: 0, message: T.unreachable };
  }
  const answer = await response.json().catch(() => null);
  const error = (response.status < 500 || answer?.code === "BUSY") && answer;
  throw { message: T.failed, ...error, status: response.status };
}

const willPass = ({ status }) => !status || status >= 500;
