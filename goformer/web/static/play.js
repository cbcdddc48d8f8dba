// The Play tab: a game against one of the server's players.

import { BoardView } from "./board.js";
import { keep, newId } from "./library.js";
import { $, allow, describeResult, describeTerms, isAllowed, isTouchScreen, showPlayers, sumRows } from "./page.js";
import { api, attempt, confirmed, download, latest, notify, perform, saved } from "./session.js";
import { startSetup } from "./setup.js";

const HINT_LEVEL = 9;

function today() {
  const now = new Date();
  return new Date(now - 60_000 * now.getTimezoneOffset()).toISOString().slice(0, 10);
}

export function startPlay(players, server, onReview) {
  const readSetup = startSetup(players, server);
  const showTouched = (vertex) => {
    touched = vertex;
    render();
  };
  const board = new BoardView($("play-board"), (vertex) => act(() => choosePoint(vertex)), showTouched);
  let table = saved.read("play"); // { id, settings, view, count, isKept }
  let [isWaiting, touched, hint, actions] = [false, null, null, Promise.resolve()];
  const newQuestion = latest(); // for the opponent's move, the count or a hint

  const isOver = () => Boolean(table.view.game.result);
  const isCounting = () => table.view.passed_out && !isOver();
  const isMyTurn = () => table.view.turn === table.settings.color && !isCounting() && !isOver();
  const hasMoved = () => table.view.game.moves.some(([side]) => side === table.settings.color);
  const hasResigned = () => table.view.game.result === `${table.settings.color === "B" ? "W" : "B"}+R`;
  const ask = (path, details, signal) => api(path, { game: table.view.game, ...details }, signal);
  // The person's actions run one after another, each on the game that the last one left.
  const act = (action) => (actions = actions.then(() => perform(action)));

  function show(changes) {
    table = { ...table, count: null, isKept: false, ...changes };
    saved.write({ play: table });
    const signal = newQuestion();
    const needsCount = isCounting() && !table.count;
    isWaiting = needsCount || (!isMyTurn() && !isCounting() && !isOver());
    hint = touched = null;
    render();
    if (isOver() && !table.isKept) attempt(keepGame);
    if (!isWaiting) return;
    attempt(async () => {
      const { player, level, playouts } = table.settings;
      if (needsCount) show({ count: await ask("count", {}, signal) });
      else show({ view: await ask("reply", { player, level, playouts }, signal) });
    }).then(() => {
      if (signal.aborted) return;
      isWaiting = false;
      render();
    });
  }

  // Calls off any question, so that its answer cannot arrive in between.
  async function change(path, details) {
    newQuestion();
    try {
      show({ view: await ask(path, details) });
    } catch (error) {
      show(table);
      throw error;
    }
  }

  function status() {
    const { view, count, settings } = table;
    const last = view.game.moves.at(-1)?.[1];
    if (isOver()) return `${describeResult(view.game.result)}.`;
    if (count) {
      if (touched) return `Tap ${touched} again to mark its group ${count.dead.includes(touched) ? "alive" : "dead"}.`;
      return `${describeResult(count.result)}. ${isTouchScreen() ? "Tap a group twice" : "Click a group"} to mark it dead or alive.`;
    }
    if (!isMyTurn() && !isWaiting) return "There was no answer.";
    if (!isMyTurn()) return isCounting() ? "Counting…" : `${settings.player} is thinking…`;
    if (touched) return `Tap ${touched} again to play it.`;
    if (hint) return hint.move ? `Hint: ${hint.move}. Your move.` : "Looking for a hint…";
    if (last === "pass") return `${settings.player} passed. Pass too to count the game.`;
    return last ? `${settings.player} played ${last}. Your move.` : "Your move.";
  }

  function render() {
    if (!table) return;
    const { view, count } = table;
    const last = view.game.moves.at(-1);
    const layers = { ...count, advice: hint?.move ? [hint] : [], canPlay: isMyTurn(), canMark: isCounting() };
    board.draw({ ...view, size: view.game.size, last }, layers);
    showPlayers($("play-players"), view.game, view.captures, isOver() || isCounting() ? null : view.turn);
    $("status").textContent = status();
    $("status").classList.toggle("thinking", isWaiting || Boolean(hint && !hint.move));
    $("status").classList.toggle("passed", isMyTurn() && last?.[1] === "pass");
    $("play-sum").replaceChildren(...(count?.sums ? sumRows(count.sums) : []));
    $("play-terms").textContent = describeTerms(view.game, view.game.date);
    const focused = $("next-step").contains(document.activeElement) && document.activeElement;
    $("accept").hidden = !count || isOver();
    $("retry").hidden = isWaiting || Boolean(count) || isMyTurn() || isOver();
    $("review-ended").hidden = !isOver();
    if (focused?.hidden) (isOver() ? $("review-ended") : $("status")).focus();
    allow("pass", isMyTurn());
    allow("hint", isMyTurn());
    allow("undo", hasMoved() || hasResigned());
    allow("resign", !isOver());
  }

  async function choosePoint(vertex) {
    const { view, count } = table;
    const isStone = view.stones[view.vertices.indexOf(vertex)];
    if (isCounting() && count) {
      if (isStone) show({ count: await ask("count", { dead: count.dead, toggle: vertex }) });
    } else if (!isStone) {
      await whenMyTurn(() => change("play", { move: vertex }));
    }
  }

  function whenMyTurn(action) {
    if (isMyTurn()) return action();
    if (isOver() || isCounting()) return notify("The game is over. Undo goes back into it.");
    return notify(`It is ${table.settings.player}'s turn, so that was not played.`);
  }

  function askForHint() {
    const signal = newQuestion();
    const judge = [...players.filter(({ name }) => name === server.judge), ...players].find(
      ({ size }) => (size ?? table.view.game.size) === table.view.game.size,
    );
    const settle = (found) => {
      hint = found;
      render();
    };
    settle({});
    attempt(async () => {
      const [best] = await ask("suggest", { player: judge.name, level: HINT_LEVEL }, signal);
      settle({ move: best.move });
    }).then(() => signal.aborted || hint?.move || settle(null));
  }

  async function newGame() {
    const question = "Start a new game? This one will be lost, unless you have saved its SGF.";
    if (table && hasMoved() && !table.isKept && !(await confirmed(question, "Start a new game"))) return;
    const settings = readSetup();
    const { player, color, level, ...terms } = settings;
    const { shared_name } = players.find(({ name }) => name === player);
    const name = level ? `${shared_name}, level ${level}` : shared_name;
    const [black, white] = color === "B" ? ["You", name] : [name, "You"];
    show({ id: newId(), settings, view: await api("new", { ...terms, black, white, date: today() }) });
    $("play").scrollTo(0, 0);
  }

  // A count that is not yet accepted is saved as the result all the same.
  function record() {
    const { view, count } = table;
    return api("sgf", { game: { ...view.game, result: view.game.result ?? count?.result }, dead: count?.dead });
  }

  async function review() {
    const { sgf, name } = await record();
    await onReview(new Blob([sgf]), name);
  }

  async function keepGame() {
    const { id = newId(), view } = table;
    const { games } = await api("open", new Blob([(await record()).sgf]));
    if (!keep({ id, games }) || table.view !== view) return;
    table = { ...table, id, isKept: true };
    saved.write({ play: table });
  }

  const buttons = {
    pass: () => whenMyTurn(() => change("play", { move: "pass" })),
    hint: () => whenMyTurn(askForHint),
    undo: () => isAllowed("undo") && change("undo", { color: table.settings.color }),
    async resign() {
      if (isOver() || !(await confirmed("Resign this game?", "Resign")) || isOver()) return;
      await change("resign", { color: table.settings.color });
    },
    retry: () => show(table),
    accept: () => show({ ...table, view: { ...table.view, game: { ...table.view.game, result: table.count.result } } }),
    "review-game": review,
    "review-ended": review,
    async download() {
      const { sgf, name } = await record();
      download(name, sgf);
    },
  };
  for (const [id, action] of Object.entries(buttons)) {
    $(id).onclick = ({ detail: clicks }) => (clicks < 2 || id === "undo") && table && act(action);
  }
  $("new-game").onsubmit = (event) => {
    event.preventDefault();
    act(newGame);
  };
  act(() => (table ? show(table) : newGame()));
}
