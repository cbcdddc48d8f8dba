// The parts of a review that are words and numbers.

import { $, SIDE_NAMES, button, capitalised, describeResult, element, nameRules, percent, refill } from "./page.js";

export const bandClass = (band) => (band ? `band-${band.replace(" ", "-")}` : "");
export const nameOf = ([side, vertex]) => `${SIDE_NAMES[side]} ${vertex === "pass" ? "passes" : vertex}`;
export const badge = (band) => element("span", capitalised(band), { className: `badge ${bandClass(band)}` });

// `absence` says why there are no figures, and `recorded` is the record's result, at its end.
export function showScore(figures, absence, recorded) {
  let [lead, rate] = [absence, ""];
  if (figures?.ending) {
    const { result } = figures.ending;
    [lead, rate] = [describeResult(result), "Counted"];
    if (recorded && recorded !== result) [lead, rate] = [lead.replace(" wins", ""), `Counted; recorded as ${recorded}`];
  } else if (figures) {
    const { black_lead: points, black_win_rate: chance } = figures;
    const [leader, share] = points > 0 ? ["Black", chance] : ["White", 1 - chance];
    const bounded = share > 0.99 ? "over 99%" : percent(share);
    // In a close game the lead and the win rate may favour different sides.
    [lead, rate] = ["About even", "Too close to call"];
    if (points && share >= 0.5) [lead, rate] = [`${leader} by ${Math.abs(points).toFixed(1)}`, `Wins ${bounded} of the time`];
  }
  $("lead").textContent = lead;
  $("rate").textContent = rate;
  $("bar").hidden = !figures;
  $("bar").style.width = percent(figures?.black_win_rate ?? 0.5);
}

export function describeCount({ black_points, white_points, rules, dead }) {
  const stones = `${dead.length || "no"} dead stone${dead.length === 1 ? "" : "s"}`;
  return `By ${nameRules(rules)}: Black ${black_points}, White ${white_points} with komi; ${stones}.`;
}

export function showMistakes(mistakes, current, isDone, onChoose) {
  const rows = mistakes.map((mistake) => {
    const { move, color, played, better, points_lost, band, checked } = mistake;
    const lost = `${checked ? "" : "≈ "}−${points_lost.toFixed(1)}`;
    const cells = [
      element("span", move, { className: `disc ${color}`, title: SIDE_NAMES[color] }),
      element("span", [element("b", played), element("small", ` better: ${better}`)]),
      element("span", lost, { className: `badge ${bandClass(band)}`, title: checked ? band : "A first look" }),
    ];
    const row = button(cells, move, () => onChoose(mistake));
    row.setAttribute("aria-current", move === current);
    return row;
  });
  const none = element("p", isDone ? "None this large." : "None so far.", { className: "hint" });
  refill($("mistakes"), rows.length ? rows : [none]);
}

export function showSummary({ summary, bands }) {
  const find = (color, phase) => summary.find((row) => row.color === color && row.phase === phase);
  const row = (title, phase, describe) => {
    const cells = ["B", "W"].map((color) => element("td", find(color, phase) ? describe(find(color, phase)) : "–"));
    return element("tr", [element("th", title, { scope: "row" }), ...cells]);
  };
  const phases = ["opening", "middle game", "endgame", "game"].filter((phase) => find("B", phase) || find("W", phase));
  const mean = ({ mean_points_lost }) => mean_points_lost.toFixed(1);
  const heading = (title) => element("tr", [title, "Black", "White"].map((text) => element("th", text)), { className: "head" });
  $("summary").replaceChildren(
    heading("Points lost a move"),
    ...phases.map((phase) => row(phase === "game" ? "Whole game" : capitalised(phase), phase, mean)),
    heading("Moves"),
    row("The judge's first choice", "game", ({ best_moves, moves }) => percent(best_moves / moves)),
    ...Object.entries(bands).map(([band, least]) =>
      row([badge(band), element("small", ` ${least}+ points`)], "game", (found) => found.bands[band]),
    ),
  );
}
