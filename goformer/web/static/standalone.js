// Starts a saved page of reviews, which carries all that it shows.

import { $, setOptions } from "./page.js";
import { RecordTree } from "./record.js";
import { Viewer } from "./viewer.js";

const games = JSON.parse($("data").textContent);
const viewer = new Viewer();

function showGame() {
  const { outline, findings, aside } = games[$("game").value];
  Object.assign(viewer, { record: new RecordTree(outline), findings, aside });
  viewer.goTo(viewer.record.after(0));
}

for (const node of document.querySelectorAll(".needs-server")) node.remove();
setOptions($("game"), games.map(({ title }, number) => [number, `${number + 1}. ${title}`]));
$("games").hidden = games.length < 2;
$("game").onchange = showGame;
$("review").hidden = false;
document.body.classList.add("ready");
showGame();
