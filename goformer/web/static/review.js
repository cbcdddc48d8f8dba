// The Review tab: step through a record, try other moves, and see what the models think.

import { BoardView } from "./board.js";
import { drawGraph } from "./graph.js";
import {
  $, SIDE_NAMES, api, attempt, describeResult, element, inBackground, saved, setOptions, showPlayers,
} from "./page.js";

const percent = (share) => `${Math.round(100 * share)}%`;

// Runs `task` once at a time, and once more if it was asked for meanwhile.
function coalesced(task) {
  let [isRunning, isWanted] = [false, false];
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await inBackground(task);
    }
    isRunning = false;
  };
}

export function startReview(players) {
  const board = new BoardView($("review-board"), (vertex) => attempt(() => tryMove(vertex)));
  // `branch` is the game with the moves that are being tried, from move `number` of the record.
  let study = saved.read("review"); // { game, number, branch, rates, swings }
  let view = null;
  let overlays = {};

  const question = () => (study.branch ? { game: study.branch } : { game: study.game, upto: study.number });
  const draw = () => board.draw(view, overlays);

  const loadPosition = coalesced(async () => {
    view = await api("position", question());
    overlays = {};
    draw();
    showPlayers($("review-players"), view);
    $("prompt").textContent = view.prompt;
    $("prompt").scrollTop = $("prompt").scrollHeight;
    $("where").textContent = describePosition();
    loadAdvice();
    loadTerritory();
  });

  const loadAdvice = coalesced(async () => {
    const [asked, player] = [view, $("adviser").value];
    const advice = player ? await api("suggest", { game: asked.game, player }) : [];
    if (view !== asked) return;
    overlays.advice = advice;
    draw();
    const lines = advice.map(({ move, probability }) => `${move} ${percent(probability)}`);
    $("suggestions").replaceChildren(...lines.map((line) => element("li", line)));
  });

  const loadTerritory = coalesced(async () => {
    const [asked, mode, temperature] = [view, $("territory").value, Number($("temperature").value)];
    $("territory-controls").hidden = !mode;
    $("resample").hidden = mode !== "ending";
    $("temperature-value").value = temperature.toFixed(2);
    const endings = mode === "ending" ? 1 : 0;
    const seen = mode ? await api("territory", { game: asked.game, temperature, endings }) : null;
    if (view !== asked) return;
    overlays.ownership = seen ? (seen.endings[0] ?? seen.ownership) : [];
    draw();
    if (!seen) return;
    const leader = seen.score > 0 ? "Black" : "White";
    $("score").textContent = `Expected: ${leader} by ${Math.abs(seen.score).toFixed(1)}`;
  });

  const loadWinRates = coalesced(async () => {
    const ours = study;
    const { game, rates } = ours;
    const playouts = game.size > 13 ? 500 : 1500;
    while (study === ours && rates.length <= game.moves.length) {
      rates.push((await api("search", { game, upto: rates.length, playouts })).black_win_rate);
      if (rates.length % 10 === 0 || rates.length > game.moves.length) {
        ours.swings = await api("swings", { game, black_win_rates: rates });
        if (study === ours) showSwings();
      }
      showGraph();
    }
  });

  function describePosition() {
    const { moves } = view.game;
    const [side, vertex] = moves.at(-1) ?? [];
    const last = side ? `: ${SIDE_NAMES[side]} ${vertex}` : "";
    if (study.branch) return `Trying move ${moves.length}${last}`;
    const { result, moves: all } = study.game;
    const ending = result && moves.length === all.length ? `. ${describeResult(result)}` : "";
    return `Move ${moves.length} of ${all.length}${last}${ending}`;
  }

  function showGraph() {
    const { game, rates, swings, number } = study;
    saved.write("review", study);
    drawGraph($("graph"), { rates, swings, moves: game.moves.length, now: number }, goTo);
    $("rate").textContent = number < rates.length ? percent(rates[number]) : "searching…";
  }

  function showSwings() {
    const buttons = study.swings.map(({ move, lost }) => {
      const text = `${move}: ${SIDE_NAMES[study.game.moves[move - 1][0]]} −${percent(lost)}`;
      return element("button", text, { onclick: () => goTo(move) });
    });
    $("swings").replaceChildren(...buttons);
  }

  function goTo(number, branch = null) {
    study.number = Math.min(Math.max(number, 0), study.game.moves.length);
    study.branch = branch;
    $("move").value = study.number;
    $("main-line").hidden = !branch;
    showGraph();
    loadPosition();
  }

  function stepBack() {
    const moves = study.branch?.moves.slice(0, -1);
    if (!moves) goTo(study.number - 1);
    else goTo(study.number, moves.length > study.number ? { ...study.branch, moves } : null);
  }

  async function tryMove(move) {
    const ours = study;
    if (!study.branch && study.game.moves[study.number]?.[1] === move) return goTo(study.number + 1);
    const { number } = study;
    const { game } = await api("play", { ...question(), move });
    if (study === ours) goTo(number, game);
  }

  function show(next) {
    study = next;
    const fitting = players.filter(({ name, size }) => name !== "random" && (size ?? study.game.size) === study.game.size);
    setOptions($("adviser"), [...fitting.map(({ name }) => [name, name]), ["", "Nobody"]]);
    $("move").max = study.game.moves.length;
    showSwings();
    goTo(study.number, study.branch);
    loadWinRates();
  }

  const open = (game) => show({ game, number: 0, branch: null, rates: [], swings: [] });
  const upload = async (blob, name) => open((await api(`open?name=${encodeURIComponent(name)}`, blob)).game);

  const steps = {
    first: () => goTo(0),
    back: stepBack,
    forward: () => goTo(study.number + 1),
    last: () => goTo(Infinity),
    "main-line": () => goTo(study.number),
  };
  for (const [id, step] of Object.entries(steps)) $(id).onclick = step;
  document.addEventListener("keydown", (event) => {
    if ($("review").hidden || event.target.closest("input, select, textarea, code")) return;
    const keys = { PageUp: "back", PageDown: "forward", Home: "first", End: "last" };
    if (!event.defaultPrevented) Object.assign(keys, { ArrowLeft: "back", ArrowRight: "forward" });
    if (!(event.key in keys)) return;
    event.preventDefault();
    steps[keys[event.key]]();
  });
  $("move").oninput = () => goTo(Number($("move").value));
  $("adviser").onchange = loadAdvice;
  $("territory").onchange = $("temperature").oninput = $("resample").onclick = loadTerritory;
  $("show-paste").onclick = () => ($("paste").hidden = !$("paste").hidden);
  $("file").onchange = () => {
    const [file] = $("file").files;
    if (file) attempt(() => upload(file, file.name)).then(() => ($("file").value = ""));
  };
  $("paste").onsubmit = (event) => {
    event.preventDefault();
    attempt(async () => {
      await upload(new Blob([$("paste").elements.text.value]), "the pasted text");
      $("paste").hidden = true;
    });
  };

  if (study) show(study);
  else open({ size: 19, moves: [] });
  return { open };
}
