import { showLibrary, startLibrary } from "./library.js";
import { $, switchTab } from "./page.js";
import { startPlay } from "./play.js";
import { startReview } from "./review.js";
import { attempt, notify, persistently, saved } from "./session.js";

const TABS = ["play", "review", "library"];

function showTab() {
  const current = switchTab(TABS);
  $("files").hidden = current !== "review";
  if (current === "library") showLibrary();
}

addEventListener("hashchange", showTab);
for (const tab of TABS) $(`${tab}-tab`).onclick = () => notify();
showTab();
attempt(async () => {
  const [players, settings] = await Promise.all([persistently("players"), persistently("settings")]);
  saved.write({ command: settings.command });
  const review = startReview(players, settings);
  startPlay(players, settings, review.open);
  startLibrary(review.reopen);
  document.body.classList.add("ready");
});
