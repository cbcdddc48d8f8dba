// Starts the page of one player's games, which carries all that it shows.

import { startDrill } from "./drill.js";
import { drawFigures } from "./figures.js";
import { $, switchTab } from "./page.js";
import { startPositions } from "./positions.js";

const data = JSON.parse($("data").textContent);
const TABS = ["figures", "positions", "drill"];

// What `BoardView` draws before move number `move` of a game.
function viewOf(game, move) {
  const { stones, last, turn } = game.positions[move];
  const signs = [...stones].map((stone) => ({ X: 1, O: -1 })[stone] ?? 0);
  return { ...data.boards[game.size], size: game.size, stones: signs, turn, last: last[0] };
}

function showTab() {
  const current = switchTab(TABS);
  if (current === "figures") drawFigures(data, lead);
}

function lead(choice) {
  choose(choice);
  location.hash = "positions";
}

const choose = startPositions(data, viewOf);
$("name").textContent = data.player;
startDrill(data, viewOf);
for (const event of ["hashchange", "resize"]) addEventListener(event, showTab);
showTab();
document.body.classList.add("ready");
