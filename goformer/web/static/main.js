import { $, api, attempt } from "./page.js";
import { startPlay } from "./play.js";
import { startReview } from "./review.js";

function showTab() {
  const current = location.hash === "#review" ? "review" : "play";
  for (const tab of ["play", "review"]) {
    $(tab).hidden = tab !== current;
    $(`${tab}-tab`).ariaCurrent = tab === current ? "page" : null;
  }
  $("error").hidden = true;
  scrollTo(0, 0);
}

addEventListener("hashchange", showTab);
showTab();
attempt(async () => {
  const players = await api("players");
  const review = startReview(players);
  startPlay(players, (game) => {
    review.open(game);
    location.hash = "review";
  });
});
