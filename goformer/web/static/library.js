// The Games tab: finished games and opened records, kept in the browser until they are removed.
// An entry is { id, games, work, time }. Each has a key of its own, so tabs do not undo one another.

import { $, button, element, refill } from "./page.js";
import { api, confirmed, download, notify, perform, store } from "./session.js";

const PREFIX = "kept:";
let onOpen = null;

export function findEntry(id) {
  try {
    return JSON.parse(localStorage.getItem(PREFIX + id));
  } catch {
    return null;
  }
}

function allEntries() {
  try {
    const ids = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX));
    return ids.map((key) => findEntry(key.slice(PREFIX.length))).filter(Boolean);
  } catch {
    return [];
  }
}

export const newId = () => crypto.randomUUID();
export const entryWith = (games) => allEntries().find((entry) => JSON.stringify(entry.games) === JSON.stringify(games));

// Whether there was room for it. `work` has, for each game, the moves tried and the corrections.
export function keep({ id, games, work = {} }) {
  return store(() => localStorage, PREFIX + id, JSON.stringify({ id, games, work, time: Date.now() }));
}

// Writes every game of an entry into one file. `reviewed` is { number, name, text } for one of them.
export async function saveAll({ games, work }, reviewed) {
  const texts = [];
  for (const [number, { sgf, unshown }] of games.entries()) {
    if (number === reviewed?.number) texts.push(reviewed.text);
    else if (work[number]) texts.push((await api("record/save", { sgf, ...work[number], format: "record" })).text);
    else if (sgf ?? unshown) texts.push(sgf ?? unshown);
  }
  const name = games.length > 1 ? `${texts.length}-games.sgf` : `${games[0].title.replace(/[^\p{L}\p{N}]+/gu, "-")}.sgf`;
  download(games.length === 1 && reviewed ? reviewed.name : name, texts.join(""));
  const lacks = texts.length < games.length ? " What could not be read is only in your own file." : "";
  const review = reviewed ? ", with the review of the one on the board" : "";
  if (games.length > 1) notify(`Saved ${texts.length} games${review}.${lacks}`, false);
}

export function showLibrary() {
  const row = (entry) => {
    const { id, games, time } = entry;
    const { title } = games.find(({ sgf }) => sgf);
    const more = games.length > 1 ? `${games.length} games · ` : "";
    const remove = async () => {
      if (!(await confirmed(`Remove ${games.length > 1 ? `these ${games.length} games` : title} from this browser?`, "Remove"))) return;
      localStorage.removeItem(PREFIX + id);
      showLibrary();
    };
    const when = new Date(time).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
    const actions = { Open: () => onOpen(entry), Save: () => saveAll(entry), Remove: remove };
    const buttons = Object.entries(actions).map(([name, action]) => button(name, `${name}-${id}`, () => perform(action)));
    return element("li", [element("p", [element("b", title), element("small", more + when)]), element("div", buttons, { className: "buttons" })]);
  };
  const rows = allEntries().sort((one, other) => other.time - one.time).map(row);
  refill($("entries"), rows);
  $("no-entries").hidden = rows.length > 0;
}

export function startLibrary(open) {
  onOpen = open;
  addEventListener("storage", () => $("library").hidden || showLibrary());
}
