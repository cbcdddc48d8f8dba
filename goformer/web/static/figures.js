// A player's points lost beside the opponents'. Each figure leads to its positions.

import { $, button, capitalised, element, refill, shape } from "./page.js";

const SIDES = ["own", "others"];
const [HEIGHT, LEFT, MARGIN] = [220, 34, 14];

// `onChoose` gets { isOwn, title }, with a `phase`, a `reason` or a `game`.
export function drawFigures(data, onChoose) {
  const count = `${data.games.length} game${data.games.length === 1 ? "" : "s"}`;
  const key = (side, name) => element("b", name, { className: `key ${side}` });
  const advice = ` in ${count}, judged by ${data.judge}. Choose a figure to see its positions.`;
  $("scope").replaceChildren(key("own", data.player), " beside ", key("others", "the opponents"), advice);
  const phases = Object.entries(data.by_phase).map(([phase, lost]) =>
    phase === "game" ? { title: "Whole game", lost } : { phase, title: capitalised(phase), lost },
  );
  const reasons = Object.entries(data.by_reason).map(([reason, lost]) => ({ reason, title: data.titles[reason], lost }));
  drawBars($("phases"), phases, 2, onChoose);
  drawBars($("reasons"), reasons, 1, onChoose);
  drawHistory(data.games, onChoose);
}

function drawBars(container, rows, digits, onChoose) {
  const most = Math.max(0.01, ...rows.flatMap(({ lost }) => lost));
  const bar = (row, side) => {
    const fill = element("i");
    fill.style.setProperty("--share", row.lost[side] / most);
    const choose = () => onChoose({ ...row, isOwn: !side });
    const node = button([fill, row.lost[side].toFixed(digits)], `${row.title}-${side}`, choose, SIDES[side]);
    return Object.assign(node, { ariaLabel: `${row.title}, ${side ? "opponents" : "player"}: ${row.lost[side]}` });
  };
  refill(container, rows.flatMap((row) => [element("span", row.title), bar(row, 0), bar(row, 1)]));
}

function drawHistory(games, onChoose) {
  const width = $("history").clientWidth;
  const most = Math.ceil(2 * Math.max(0.01, ...games.flatMap(({ lost }) => lost))) / 2;
  const x = (number) => LEFT + ((width - LEFT) * (number + 0.5)) / games.length;
  const y = (lost) => MARGIN + (HEIGHT - 3 * MARGIN) * (1 - lost / most);
  const dot = (game, number, side) => {
    const place = { cx: x(number), cy: y(game.lost[side]), r: 4.5, tabindex: 0, role: "button" };
    const node = shape("circle", place, shape("title", {}, `${game.title}: ${game.lost[side]}`));
    node.onclick = () => onChoose({ game, title: game.title, isOwn: !side });
    node.onkeydown = ({ key }) => key === "Enter" && node.onclick();
    return node;
  };
  const series = (side) => {
    const points = games.map(({ lost }, number) => `${x(number)},${y(lost[side])}`).join(" ");
    return shape("g", { class: SIDES[side] }, shape("polyline", { points }), ...games.map((game, n) => dot(game, n, side)));
  };
  const scale = [0, most / 2, most].flatMap((lost) => [
    shape("path", { d: `M${LEFT} ${y(lost)}H${width}` }),
    shape("text", { y: y(lost) + 4 }, `${lost}`),
  ]);
  const first = shape("text", { x: LEFT, y: HEIGHT - 6 }, games[0].date ?? "First game");
  const last = shape("text", { x: width, y: HEIGHT - 6, "text-anchor": "end" }, games.at(-1).date ?? "Last game");
  $("history").replaceChildren(shape("svg", {}, ...scale, first, last, series(1), series(0)));
}
