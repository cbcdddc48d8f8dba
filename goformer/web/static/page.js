// What all views share. Text from records reaches the page only through textContent.

export const $ = (id) => document.getElementById(id);
export const SIDE_NAMES = { B: "Black", W: "White" };
export const RULE_NAMES = {
  chinese: "Chinese",
  japanese: "Japanese",
  korean: "Korean",
  aga: "AGA",
  "new-zealand": "New Zealand",
  ing: "Ing",
  "tromp-taylor": "Tromp-Taylor",
};
export const nameRules = (rules) => `${RULE_NAMES[rules] ?? rules} rules`;
export const percent = (share) => `${Math.round(100 * share)}%`;
export const capitalised = (text) => text[0].toUpperCase() + text.slice(1);

export function element(tag, content = "", properties = {}) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...[content].flat().filter((part) => part || part === 0));
  return node;
}

export function shape(tag, attributes = {}, ...children) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

// Unlike `disabled`, this lets a button keep the keyboard's focus.
export const allow = (id, isAllowed) => $(id).setAttribute("aria-disabled", !isAllowed);
export const isAllowed = (id) => $(id).getAttribute("aria-disabled") !== "true";

// Replaces what `container` holds. The focus passes to the new element with the same `data-key`.
export function refill(container, children) {
  const key = container.contains(document.activeElement) && document.activeElement.dataset.key;
  container.replaceChildren(...children.filter(Boolean));
  if (!key) return;
  const heir = container.querySelector(`[data-key="${key}"]`) ?? container.querySelector("button") ?? container;
  heir.focus({ preventScroll: true });
}

// Shows the one of `tabs` that the address names, or else the first, and returns it.
export function switchTab(tabs) {
  const current = tabs.find((tab) => location.hash === `#${tab}`) ?? tabs[0];
  for (const tab of tabs) {
    $(tab).hidden = tab !== current;
    $(`${tab}-tab`).setAttribute("aria-current", tab === current ? "page" : "false");
  }
  return current;
}

export function button(content, key, onclick, className = "") {
  const node = element("button", content, { onclick, className });
  node.dataset.key = key;
  return node;
}

export function setOptions(select, options, wanted = select.length ? select.value : null) {
  select.replaceChildren(...options.map(([value, text, disabled]) => element("option", text, { value, disabled })));
  if (options.some(([value]) => String(value) === String(wanted))) select.value = wanted;
}

export function showPlayers(container, game, captures, turn) {
  const rows = ["B", "W"].map((side) => {
    const key = SIDE_NAMES[side].toLowerCase();
    const [, player, level] = (game[key] ?? SIDE_NAMES[side]).match(/^(.*?)(?:, (level \d+))?$/s);
    const name = [player, game[`${key}_rank`]].join(" ").trim();
    const details = [level, `${captures[side]} captured`].filter(Boolean).join(" · ");
    const parts = [element("span", name, { title: name }), element("small", details)];
    return element("div", parts, { className: `player ${side} ${turn === side ? "to-move" : ""}` });
  });
  container.replaceChildren(...rows);
}

const SUM_NAMES = { handicap: "For the handicap", tax: "Group tax", button: "First pass" };

// The rows of a count: each part of each side's points, and the totals.
export function sumRows(sums) {
  const row = (title, cell, className = "") =>
    element("tr", [element("th", title), ...["B", "W"].map((side) => element("td", cell(side)))], { className });
  const total = (side) => Object.values(sums[side]).reduce((sum, points) => sum + points, 0);
  const part = (name) => row(SUM_NAMES[name] ?? capitalised(name), (side) => sums[side][name] || "–");
  return [row("", (side) => SIDE_NAMES[side], "head"), ...Object.keys(sums.W).map(part), row("Total", total, "head total")];
}

export const isTouchScreen = () => matchMedia("(pointer: coarse)").matches;

export function describeResult(result) {
  if (result === "0") return "The game is a draw";
  const [, side, margin] = result.match(/^([BW])\+(.*)$/) ?? [];
  if (!side) return result;
  const ways = { "": "", R: " by resignation", T: " on time", F: " by forfeit" };
  return `${SIDE_NAMES[side]} wins${ways[margin] ?? ` by ${margin}`}`;
}

export function describeTerms({ rules, komi, handicap, assumed = [] }, date, namedRules = null) {
  const unknown = namedRules ? ` (assumed for “${namedRules}”)` : " (assumed)";
  const terms = [
    nameRules(rules) + (assumed.includes("rules") ? unknown : ""),
    (komi ? `komi ${komi}` : "no komi") + (assumed.includes("komi") ? " (assumed)" : ""),
  ];
  return [...terms, handicap > 1 ? `handicap ${handicap}` : "no handicap", date].filter(Boolean).join(" · ");
}
