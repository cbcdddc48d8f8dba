// The win-rate graph: Black's share fills from the bottom.

import { shape } from "./page.js";

const [WIDTH, HEIGHT] = [300, 80];

export function drawGraph(container, { rates, moves, swings, now }, onMove) {
  const x = (move) => (WIDTH * move) / Math.max(moves, 1);
  const y = (rate) => HEIGHT * (1 - rate);
  const outline = rates.map((rate, move) => `L${x(move)} ${y(rate)}`).join("");
  const svg = shape(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Black's win rate by move" },
    shape("path", { class: "area", d: `M0 ${HEIGHT}${outline}V${HEIGHT}Z` }),
    shape("path", { class: "even", d: `M0 ${y(0.5)}H${WIDTH}` }),
    shape("path", { class: "now", d: `M${x(now)} 0V${HEIGHT}` }),
    ...swings.map(({ move }) => shape("circle", { class: "swing", cx: x(move), cy: y(rates[move]), r: 3.5 })),
  );
  container.onclick = ({ clientX }) => {
    const { left, width } = container.getBoundingClientRect();
    onMove(Math.round((moves * (clientX - left)) / width));
  };
  container.replaceChildren(svg);
}
