// The Play tab: a game against one of the server's players.

import { BoardView } from "./board.js";
import { $, api, attempt, describeResult, element, saved, setOptions, showPlayers } from "./page.js";

const SIZES = [9, 13, 19];
const HANDICAPS = [0, 2, 3, 4, 5, 6, 7, 8, 9];

export function startPlay(players, onReview) {
  const form = $("new-game");
  const fields = form.elements;
  const board = new BoardView($("play-board"), (vertex) => attempt(() => choosePoint(vertex)));
  // `table` is replaced whole at each change, so a late answer can tell that it is stale.
  let table = saved.read("play"); // { settings, view, count }
  let waitingFor = null;

  const isOver = () => Boolean(table.view.game.result);
  const isCounting = () => table.view.passed_out && !isOver();
  const isMyTurn = () => table.view.turn === table.settings.color && !isCounting() && !isOver();

  async function change(path, details, toTable = (view) => ({ view, count: null })) {
    const before = table;
    const answer = await api(path, { game: table.view.game, ...details });
    if (table === before) await show({ ...table, ...toTable(answer) });
  }

  async function show(next) {
    table = next;
    saved.write("play", table);
    const needsCount = isCounting() && !table.count;
    const needsReply = !isMyTurn() && !isCounting() && !isOver();
    waitingFor = needsCount || needsReply ? next : null;
    render();
    try {
      const { player, playouts } = table.settings;
      if (needsCount) await change("count", {}, (count) => ({ count }));
      if (needsReply) await change("reply", { player, playouts });
    } finally {
      if (waitingFor === next) waitingFor = null;
      render();
    }
  }

  function status() {
    const { view, count, settings } = table;
    if (isOver()) return `${describeResult(view.game.result)}.`;
    if (count) {
      const areas = `Black ${count.area.B}, White ${count.area.W} + ${view.game.komi} komi`;
      return `${areas}: ${describeResult(count.result)}. Click a group to mark it dead or alive.`;
    }
    if (isCounting()) return "Counting…";
    if (!isMyTurn()) return waitingFor ? `${settings.player} is thinking…` : "There was no answer.";
    const last = view.game.moves.at(-1)?.[1];
    if (last === "pass") return `${settings.player} passed. Pass too to count the game.`;
    return last ? `${settings.player} played ${last}. Your move.` : "Your move.";
  }

  function render() {
    const { view, count, settings } = table;
    board.draw(view, { ...count, canPlay: isMyTurn() });
    showPlayers($("play-players"), view, isOver() || isCounting());
    $("status").textContent = status();
    $("accept").hidden = !count || isOver();
    $("retry").hidden = Boolean(waitingFor || count) || isMyTurn() || isOver();
    $("pass").disabled = !isMyTurn();
    $("undo").disabled = !view.game.moves.some(([side]) => side === settings.color);
    $("resign").disabled = isOver();
  }

  async function choosePoint(vertex) {
    if (isMyTurn()) await change("play", { move: vertex });
    else if (isCounting() && table.count) {
      await change("count", { dead: table.count.dead, toggle: vertex }, (count) => ({ count }));
    }
  }

  async function newGame() {
    const [player, color] = [fields.player.value, fields.color.value];
    const [playouts, size, handicap, komi] = ["playouts", "size", "handicap", "komi"].map((name) =>
      Number(fields[name].value),
    );
    const [black, white] = color === "B" ? ["You", player] : [player, "You"];
    const view = await api("new", { size, handicap, komi, black, white });
    await show({ settings: { player, color, playouts, size, handicap, komi }, view, count: null });
  }

  function fitFormToPlayer() {
    const player = players.find(({ name }) => name === fields.player.value);
    setOptions(fields.size, (player.size ? [player.size] : SIZES).map((n) => [n, `${n}×${n}`]));
    fields.playouts.disabled = !player.can_search;
    fields.playouts.value = player.playouts;
  }

  async function download() {
    const { sgf } = await api("sgf", { game: table.view.game });
    const href = URL.createObjectURL(new Blob([sgf], { type: "application/x-go-sgf" }));
    element("a", "", { href, download: "goformer.sgf" }).click();
    URL.revokeObjectURL(href);
  }

  const actions = {
    pass: () => change("play", { move: "pass" }),
    undo: () => change("undo", { color: table.settings.color }),
    resign: () => change("resign", { color: table.settings.color }),
    retry: () => show({ ...table }),
    accept: () => {
      const game = { ...table.view.game, result: table.count.result };
      return show({ ...table, view: { ...table.view, game } });
    },
    "review-game": () => onReview(table.view.game),
    download,
  };
  for (const [id, action] of Object.entries(actions)) $(id).onclick = () => attempt(action);
  fields.player.onchange = fitFormToPlayer;
  fields.handicap.onchange = () => (fields.komi.value = fields.handicap.value === "0" ? 7.5 : 0.5);
  form.onsubmit = (event) => {
    event.preventDefault();
    $("play-board").scrollIntoView({ block: "nearest" });
    attempt(newGame);
  };

  setOptions(fields.player, players.map(({ name }) => [name, name]));
  setOptions(fields.handicap, HANDICAPS.map((n) => [n, n ? `${n} stones` : "None"]));
  const isOffered = players.some(({ name }) => name === table?.settings.player);
  if (isOffered) fields.player.value = table.settings.player;
  fitFormToPlayer();
  if (isOffered) for (const [name, value] of Object.entries(table.settings)) fields[name].value = value;
  attempt(() => (table ? show(table) : newGame()));
}
