// The mistakes behind one figure of a study, worst first.

import { BoardView } from "./board.js";
import { $, SIDE_NAMES, allow, button, element, refill } from "./page.js";
import { aboutMistake, bandClass, mistakeLayers } from "./panels.js";

const MOST_LISTED = 200;

// Returns a function that takes a figure's { isOwn, title, phase, reason, game }.
export function startPositions(data, viewOf) {
  const board = new BoardView($("positions-board"), () => {});
  const all = data.games.flatMap((game) => game.mistakes.map((mistake) => ({ game, mistake })));
  all.sort((one, other) => other.mistake.points_lost - one.mistake.points_lost);
  let [listed, shown, isPunished] = [[], 0, false];

  function show(number, punished = false) {
    if (listed.length && !listed[number]) return;
    [shown, isPunished] = [number, punished];
    refill($("mistakes"), listed.map(row));
    allow("previous", number > 0);
    allow("next", number + 1 < listed.length);
    allow("punishment", Boolean(listed[number]?.mistake.punishment.length));
    $("punishment").setAttribute("aria-pressed", isPunished);
    $("positions-board").hidden = $("record").hidden = !listed.length;
    $("where").textContent = "No move here lost enough to be a mistake.";
    $("verdict").replaceChildren();
    if (!listed.length) return;
    const { game, mistake } = listed[number];
    board.draw(viewOf(game, mistake.move), { ...mistakeLayers(mistake, isPunished), canPlay: false });
    $("where").textContent = `Before move ${mistake.move}: ${SIDE_NAMES[mistake.color]} to play`;
    $("verdict").append(...aboutMistake(mistake, isPunished));
    Object.assign($("record"), { href: game.review, textContent: game.title });
  }

  function row({ game, mistake }, number) {
    const cells = [
      element("span", mistake.move, { className: `disc ${mistake.color}` }),
      element("span", [element("b", mistake.played), element("small", ` ${game.title}`)]),
      element("span", `−${mistake.points_lost.toFixed(1)}`, { className: `badge ${bandClass(mistake.band)}` }),
    ];
    const choose = () => {
      show(number);
      $("where").scrollIntoView({ block: "nearest" });
    };
    return Object.assign(button(cells, number, choose), { ariaCurrent: String(number === shown) });
  }

  function choose({ isOwn, title, phase, reason, game: only }) {
    const fitting = all.filter(
      ({ game, mistake }) =>
        (mistake.color === game.color) === isOwn &&
        (!only || game === only) &&
        (!phase || game.positions[mistake.move].phase === phase) &&
        (!reason || (mistake.reason ?? "unclear") === reason),
    );
    listed = fitting.slice(0, MOST_LISTED);
    const count = fitting.length > MOST_LISTED ? `the worst ${MOST_LISTED} of ${fitting.length}` : fitting.length;
    $("chosen").textContent = `${isOwn ? data.player : "Opponents"} · ${title} · ${count}`;
    show(0);
  }

  $("previous").onclick = () => show(shown - 1);
  $("next").onclick = () => show(shown + 1);
  $("punishment").onclick = () => listed[shown]?.mistake.punishment.length && show(shown, !isPunished);
  choose({ isOwn: true, title: "All mistakes" });
  return choose;
}
