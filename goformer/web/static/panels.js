// The parts of a review that are words and numbers.

import { $, SIDE_NAMES, button, capitalised, describeResult, element, nameRules, percent, refill } from "./page.js";

export const bandClass = (band) => (band ? `band-${band.replace(" ", "-")}` : "");
export const nameOf = ([side, vertex]) => `${SIDE_NAMES[side]} ${vertex === "pass" ? "passes" : vertex}`;
export const badge = (band) => element("span", capitalised(band), { className: `badge ${bandClass(band)}` });

const STATUSES = { alive: "The group lives", dead: "The group dies", ko: "It is a ko", seki: "It is a seki", unknown: "Not read out" };

// What the board shows on the position before a mistake: the better line, or the punishment.
export function mistakeLayers({ played, band, points_lost, line, stones, punishment }, isPunished) {
  if (isPunished) return { line: [played, ...punishment], isBetter: false, group: stones };
  return { line, group: stones, rings: [{ vertex: played, band: bandClass(band), lost: points_lost }] };
}

export function aboutMistake({ color, played, points_lost, band, line, checked, explanation, punishment }, isPunished) {
  const lost = `${checked ? "" : "about "}${points_lost.toFixed(1)} points`;
  const follows = line.length > 1 && `, then ${line.slice(1).join(" ")}`;
  const better = ["Better: ", element("b", line[0], { className: "better" }), follows];
  return [
    element("p", [badge(band), ` ${SIDE_NAMES[color]} played `, element("b", played), ` and lost ${lost}.`]),
    element("p", isPunished ? `Punishment: ${punishment.join(" ")}` : better),
    element("p", explanation, { className: "reason" }),
  ];
}

// `absence` says why there are no figures, and `recorded` is the record's result, at its end.
export function showScore(figures, absence, recorded) {
  let [lead, rate] = [absence, ""];
  if (figures?.status) {
    [lead, rate] = [STATUSES[figures.status], "with best play"];
  } else if (figures?.ending) {
    const { result, is_doubtful } = figures.ending;
    [lead, rate] = [describeResult(result), "Counted"];
    if (recorded && recorded !== result) [lead, rate] = [lead.replace(" wins", ""), `${is_doubtful ? "In doubt" : "Counted"}; recorded as ${recorded}`];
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

export function describeCount({ rules, dead, is_doubtful, doubtful }) {
  const stones = `${dead.length || "no"} dead stone${dead.length === 1 ? "" : "s"}`;
  const doubt = doubtful.length ? " The marked stones are in doubt." : " It does not fit the recorded result.";
  return `Counted by ${nameRules(rules)}, with ${stones}.${is_doubtful ? doubt : ""}`;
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
