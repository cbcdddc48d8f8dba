// What the page needs of the server and the browser: requests, notices, questions and storage.

import { $, element } from "./page.js";

const NOTICE_MILLISECONDS = 8000;
const FULL = "The browser's storage is full, so this is not kept. Save it as SGF, or remove some games.";
let [noticeTimer, notices] = [null, 0];

export function notify(message = "", isError = true) {
  notices++;
  $("error-text").textContent = message;
  $("error").hidden = !message;
  $("error").classList.toggle("news", !isError);
  clearTimeout(noticeTimer);
  // A notice that is being selected, such as a command to copy, stays.
  const isSelected = () => !getSelection().isCollapsed && $("error").contains(getSelection().anchorNode);
  if (message) noticeTimer = setTimeout(() => (isSelected() ? notify(message, isError) : notify()), NOTICE_MILLISECONDS);
}
$("close-error").onclick = () => notify();

// Runs an action and shows its failure. One that was called off has not failed.
export async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (error.name !== "AbortError") notify(error.message);
  }
}

// `attempt`, for what the person asked for: its success clears the notice before it.
export function perform(action) {
  const before = notices;
  return attempt(async () => {
    await action();
    if (notices === before) notify();
  });
}

// Whether there was room for it.
export function store(storage, key, text) {
  try {
    storage().setItem(key, text);
    return true;
  } catch (error) {
    notify(error.name === "QuotaExceededError" ? FULL : "The browser stores nothing. Save your games as SGF.");
    return false;
  }
}

// Each browser tab has its own games. A new tab starts with those that were changed last.
export const saved = {
  read(key) {
    try {
      const text = sessionStorage.getItem(key) ?? localStorage.getItem(key) ?? "null";
      store(() => sessionStorage, key, text); // from now on, other tabs do not change this one
      return JSON.parse(text);
    } catch {
      return null;
    }
  },
  // The `values` belong together, so a new tab gets them all. Writing the same again is no change.
  write(values) {
    const texts = Object.entries(values).map(([key, value]) => [key, JSON.stringify(value)]);
    if (texts.every(([key, text]) => JSON.stringify(saved.read(key)) === text)) return;
    for (const storage of [() => sessionStorage, () => localStorage]) {
      for (const [key, text] of texts) if (!store(storage, key, text)) break;
    }
  },
};

// A failure `isPassing` if the same request may succeed later.
export async function api(path, body, signal) {
  const isRaw = body instanceof Blob;
  const request = body && {
    method: "POST",
    headers: { "content-type": isRaw ? "application/octet-stream" : "application/json" },
    body: isRaw ? body : JSON.stringify(body),
  };
  let response, answer;
  try {
    response = await fetch(`api/${path}`, { ...request, signal });
    answer = await response.json();
  } catch {
    const advice = `Start it again with: ${saved.read("command") ?? "goformer serve"}`;
    answer = { error: response ? "The server failed." : `The server is not answering. ${advice}` };
  }
  signal?.throwIfAborted();
  if (response?.ok && !answer.error) return answer;
  const isRefused = response?.status >= 400 && response.status < 500;
  throw Object.assign(new Error(answer.error), { isPassing: !isRefused });
}

// Asks until the server answers or refuses.
export async function persistently(path, body, signal) {
  for (let failures = 0; ; failures++) {
    try {
      const answer = await api(path, body, signal);
      if (failures) notify();
      return answer;
    } catch (error) {
      if (!error.isPassing) throw error;
      if (!failures) notify(error.message);
      await new Promise((resume) => setTimeout(resume, Math.min(500 * 2 ** failures, 4000)));
    }
  }
}

// Each call calls off the last one's requests, and gives the signal for new ones.
export function latest() {
  let controller = null;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}

export function confirmed(question, answer) {
  $("question").textContent = question;
  $("agree").textContent = answer;
  $("confirm").returnValue = "";
  $("confirm").showModal();
  return new Promise((resolve) => ($("confirm").onclose = () => resolve($("confirm").returnValue === "yes")));
}

export function download(name, text) {
  const type = name.endsWith(".html") ? "text/html" : "application/x-go-sgf";
  const href = URL.createObjectURL(new Blob([text], { type }));
  element("a", "", { href, download: name }).click();
  URL.revokeObjectURL(href);
}
