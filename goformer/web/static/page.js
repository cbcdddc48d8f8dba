// What both tabs share. Text from records reaches the page only through textContent.

export const $ = (id) => document.getElementById(id);
export const SIDE_NAMES = { B: "Black", W: "White" };

export function element(tag, text = "", properties = {}) {
  return Object.assign(document.createElement(tag), { textContent: text, ...properties });
}

export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

export async function api(path, body) {
  const isRaw = body instanceof Blob;
  const request = body && {
    method: "POST",
    headers: { "content-type": isRaw ? "application/octet-stream" : "application/json" },
    body: isRaw ? body : JSON.stringify(body),
  };
  const response = await fetch(`api/${path}`, request).catch(() => {
    throw new Error("The server is not answering. Start it again with: goformer serve");
  });
  const answer = await response.json().catch(() => ({ error: "The server failed." }));
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

// Runs an action, and shows its failure in place of the last one.
export async function attempt(action) {
  $("error").hidden = true;
  await inBackground(action);
}

export async function inBackground(action) {
  try {
    await action();
  } catch (error) {
    $("error").textContent = error.message;
    $("error").hidden = false;
  }
}

// Each browser tab has its own games, which a reload keeps.
export const saved = {
  read: (key) => JSON.parse(sessionStorage.getItem(key)),
  write: (key, value) => sessionStorage.setItem(key, JSON.stringify(value)),
};

export function setOptions(select, options) {
  const chosen = select.length ? select.value : null;
  select.replaceChildren(...options.map(([value, text]) => element("option", text, { value })));
  if (options.some(([value]) => String(value) === chosen)) select.value = chosen;
}

export function showPlayers(container, view, isOver = false) {
  const rows = ["B", "W"].map((side) => {
    const key = SIDE_NAMES[side].toLowerCase();
    const name = [view.game[key] ?? SIDE_NAMES[side], view.game[`${key}_rank`]].join(" ").trim();
    const toMove = view.turn === side && !isOver ? "to-move" : "";
    const row = element("div", "", { className: `player ${side} ${toMove}` });
    row.append(element("span", name), element("small", `${view.captures[side]} captured`));
    return row;
  });
  container.replaceChildren(...rows);
}

export function describeResult(result) {
  if (result === "0") return "The game is a draw";
  const [, side, margin] = result.match(/^([BW])\+(.*)$/) ?? [];
  if (!side) return result;
  const ways = { "": "", R: " by resignation", T: " on time", F: " by forfeit" };
  return `${SIDE_NAMES[side]} wins${ways[margin] ?? ` by ${margin}`}`;
}
