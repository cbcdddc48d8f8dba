// A player's own mistakes as problems. Each one that is solved rests for longer than before.

import { BoardView } from "./board.js";
import { $, SIDE_NAMES, allow, element } from "./page.js";

const [DAY, MOST_RESTS, KEY] = [86_400_000, 7, "goformer-drill"];
const PROBLEMS_BETWEEN = 3; // before one that was missed comes back

// By problem: { streak, due }. A browser may refuse to store, and the drill then lasts for a visit.
let unstored = {};
function progress(changes = {}) {
  unstored = { ...unstored, ...changes };
  try {
    const all = { ...JSON.parse(localStorage.getItem(KEY)), ...changes };
    localStorage.setItem(KEY, JSON.stringify(all));
    return all;
  } catch {
    return unstored;
  }
}

export function startDrill(data, viewOf) {
  const problems = data.games.flatMap((game) => game.drills.map((drill) => ({ ...drill, game, id: `${game.id}-${drill.move}` })));
  const board = new BoardView($("drill-board"), (vertex) => answer(vertex));
  const dueOf = (known, { id }) => known[id]?.due ?? Date.now();
  let [queue, isAnswered] = [[], false];

  function pose() {
    const known = progress();
    const byDate = problems.toSorted((one, other) => dueOf(known, one) - dueOf(known, other));
    const due = byDate.filter((problem) => dueOf(known, problem) <= Date.now());
    if (!queue.length) queue = due.length ? due : byDate.slice(0, 1);
    isAnswered = false;
    $("outcome").className = "";
    $("outcome").textContent = queue.length ? queue[0].game.title : "No mistake in these games had one clear answer.";
    $("task").textContent = queue.length ? `${SIDE_NAMES[view().turn]} to play` : "No problems";
    if (queue.length) board.draw(view());
    showStanding();
  }

  const view = () => viewOf(queue[0].game, queue[0].move);

  function showStanding() {
    const known = progress();
    const solved = problems.filter(({ id }) => known[id]?.streak).length;
    const due = problems.filter((problem) => dueOf(known, problem) <= Date.now()).length;
    $("standing").textContent = `Solved: ${solved} of ${problems.length}. Due now: ${due}.`;
    allow("reveal", queue.length > 0 && !isAnswered);
    allow("next-problem", queue.length > 0);
  }

  // With no `vertex`, the answer was asked for.
  function answer(vertex) {
    if (!queue.length || view().stones[view().vertices.indexOf(vertex)]) return;
    const { attempts, id } = queue[0];
    const [best, tried] = [attempts[0], attempts.find(({ move }) => move === vertex)];
    const isRight = tried === best;
    if (!isAnswered) {
      const streak = isRight ? (progress()[id]?.streak ?? 0) + 1 : 0;
      progress({ [id]: { streak, due: Date.now() + (streak && DAY * 2 ** (Math.min(streak, MOST_RESTS) - 1)) } });
      if (!isRight) queue.splice(1 + PROBLEMS_BETWEEN, 0, queue[0]);
    }
    isAnswered = true;
    let words = [element("b", isRight ? `Right: ${best.move}.` : `The answer is ${best.move}.`), ` ${best.explanation}`];
    if (tried && !isRight) words = [element("b", `${vertex} loses ${tried.points_lost.toFixed(1)} points.`), ` ${tried.explanation} Try again.`];
    if (vertex && !tried) words = [element("b", `Not ${vertex}.`), " The judge saw too little in it to read it out. Try again."];
    $("outcome").replaceChildren(...words);
    $("outcome").className = isRight ? "right" : "wrong";
    board.draw(view(), { line: vertex ? (tried?.line ?? [vertex]) : best.line, isBetter: isRight || !vertex });
    showStanding();
    allow("reveal", Boolean(vertex) && !isRight);
  }

  $("reveal").onclick = () => answer();
  $("next-problem").onclick = () => {
    const [left] = queue.splice(0, 1);
    if (left && !isAnswered) queue.push(left);
    pose();
  };
  pose();
}
