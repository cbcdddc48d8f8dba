// The Review tab: opens records, and brings the viewer what the server finds in them.

import { entryWith, keep, newId, saveAll } from "./library.js";
import { $, RULE_NAMES, allow, isAllowed, setOptions } from "./page.js";
import { RecordTree } from "./record.js";
import { api, attempt, confirmed, download, latest, notify, perform, persistently, saved } from "./session.js";
import { NO_FINDINGS, Viewer } from "./viewer.js";

const BLANK = [{ title: "An empty board", sgf: "(;GM[1]FF[4]SZ[19]RU[Chinese]KM[7.5])" }];
const SETTINGS = ["judge", "depth", "adviser", "territory", "temperature", "side", "least"];

export function startReview(players, server) {
  // The open entry of the Games tab. Each of its games is { title, sgf } or { error }. Its `work`
  // has for each game { tried, rules, komi, dead }, and a tried move is [parent's id, vertex].
  let entry = saved.read("entry") ?? { id: newId(), games: BLANK, work: {} };
  let place = saved.read("position") ?? { game: 0, node: null, studied: null };
  let [edits, sample] = [Promise.resolve(), 0];
  const [newRecord, newReview, newFigures, newOverlays, newReading] = Array.from({ length: 5 }, latest);
  const viewer = new Viewer({
    onMoved() {
      place = { game: place.game, node: viewer.node.id, studied: viewer.studied };
      // A tab that has opened nothing must not become what a new tab starts with.
      if (entry.games !== BLANK || work().tried) saved.write({ entry, position: place });
      newReading();
      loadFigures();
      loadOverlays();
    },
    onTry: (vertices) => inTurn(() => tryMoves(vertices)),
    onRemove: (node) => inTurn(() => node === viewer.node && remove(node)),
    onSolve: (vertex) => perform(() => solve(vertex)),
    onMark: (vertex) => inTurn(() => mark(vertex)),
  });

  const work = () => entry.work[place.game] ?? {};
  const tried = () => work().tried ?? [];
  const record = (moves = tried()) => ({ sgf: entry.games[place.game].sgf, ...work(), tried: moves });
  const judged = (moves) => ({ ...record(moves), judge: $("judge").value, depth: Number($("depth").value) });
  // A move that is tried while the last is on its way follows it.
  const inTurn = (action) => (edits = edits.then(() => perform(action)));

  function changeWork(changes) {
    entry.work[place.game] = { ...work(), ...changes };
    keepEntry();
  }

  function keepEntry() {
    entry.isKept = keep(entry);
    saved.write({ entry, position: place });
  }

  async function showGame() {
    for (const stop of [newReview, newFigures, newOverlays]) stop();
    viewer.record = null;
    $("review").setAttribute("aria-busy", true);
    const { games } = entry;
    setOptions($("game"), games.map(({ title, error }, n) => [n, `${n + 1}. ${title ?? error}`, !title]), place.game);
    $("games").hidden = games.length < 2;
    $("save-page").textContent = `Save ${games.length > 1 ? "this game " : ""}as a web page`;
    const outline = await persistently("record/outline", record(), newRecord());
    $("review").setAttribute("aria-busy", false);
    const { rules, komi } = outline.terms;
    setOptions($("rules"), Object.entries({ ...RULE_NAMES, [rules]: RULE_NAMES[rules] ?? rules }), rules);
    $("komi").value = komi;
    const chosen = saved.read("review-settings") ?? {};
    listJudges(outline.game.size, chosen.serverJudge === server.judge && chosen.judge, chosen.adviser);
    Object.assign(viewer, { record: new RecordTree(outline), findings: NO_FINDINGS, aside: {} });
    viewer.goTo(viewer.record.nodes[place.node] ?? viewer.record.after(0), place.studied);
    await loadReview();
  }

  function listJudges(boardSize, judge, adviser) {
    const names = players.filter(({ name, size }) => name !== "random" && (size ?? boardSize) === boardSize).map(({ name }) => name);
    const options = names.map((name) => [name, name]);
    setOptions($("judge"), options, names.includes(judge) ? judge : server.judge);
    setOptions($("adviser"), [["judge", "The judge"], ...options, ["", "Nobody"]], adviser);
    offerStronger();
  }

  function offerStronger() {
    const { name, megabytes } = server.stronger;
    const isHere = players.some((player) => player.name === name);
    $("stronger").hidden = $("judge").value === name;
    $("stronger").textContent = `Use a stronger judge${isHere ? "" : ` (${megabytes} MB to download)`}`;
  }

  async function useStronger() {
    if (!isAllowed("stronger")) return;
    allow("stronger", false);
    $("stronger").textContent = "Getting it…";
    try {
      players.splice(0, Infinity, ...(await api("stronger", {})));
      listJudges(viewer.record.game.size, server.stronger.name, $("adviser").value);
      $("judge").dispatchEvent(new Event("change"));
    } finally {
      allow("stronger", true);
      offerStronger();
    }
  }

  async function solve(at) {
    const signal = newReading();
    viewer.solution = {};
    viewer.render();
    let solution = null;
    try {
      solution = await api("record/solve", { ...judged(), node: viewer.node.id, at }, signal);
    } finally {
      if (!signal.aborted) viewer.solution = solution;
      viewer.render();
    }
  }

  async function mark(toggle) {
    const { dead = viewer.figuresOf(viewer.node).ending.dead } = work();
    changeWork({ dead: (await api("count", { game: viewer.record.game, dead, toggle })).dead });
    attempt(() => loadReview(viewer.findings));
  }

  // `meanwhile` is what to show until the first answer.
  async function loadReview(meanwhile = NO_FINDINGS) {
    const [signal, request] = [newReview(), judged([])];
    Object.assign(viewer, { findings: { ...meanwhile, done: false }, failure: null });
    viewer.render();
    try {
      while (!viewer.findings.done) {
        viewer.findings = await persistently("record/review", request, signal);
        viewer.render();
      }
    } catch (error) {
      if (signal.aborted) return;
      viewer.failure = "The judge failed";
      viewer.render();
      throw error;
    }
  }

  // A move off the main line is judged by the positions before and after it.
  function loadFigures() {
    const signal = newFigures();
    attempt(async () => {
      for (const node of [viewer.node, viewer.node.move && viewer.node.parent]) {
        if (!node || node.position !== undefined || viewer.aside[node.id]) continue;
        viewer.aside[node.id] = await persistently("record/judge", { ...judged(), node: node.id }, signal);
        viewer.render();
      }
    });
  }

  function loadOverlays() {
    const [signal, player, mode] = [newOverlays(), $("adviser").value, $("territory").value];
    const [isAdvised, isIsing] = [player && player !== "judge", mode === "expected" || mode === "ending"];
    const temperature = Number($("temperature").value);
    $("ising").hidden = !isIsing;
    $("resample").hidden = mode !== "ending";
    $("temperature-value").value = temperature.toFixed(2);
    $("prompt").textContent = "";
    const overlay = (layer) => {
      Object.assign(viewer.overlays, layer);
      viewer.render();
    };
    if (Object.keys(viewer.overlays).length) overlay({ advice: [], ownership: [] });
    $("loading").hidden = !isAdvised && !isIsing;
    if (!isAdvised && !isIsing && !$("reading").open) return;
    attempt(async () => {
      const { game, prompt } = await api("record/game", { ...record(), node: viewer.node.id }, signal);
      $("prompt").textContent = prompt;
      $("prompt").scrollTop = $("prompt").scrollHeight;
      if (isAdvised) overlay({ advice: await api("suggest", { game, player }, signal) });
      if (!isIsing) return;
      const seen = await api("territory", { game, temperature, endings: Number(mode === "ending"), seed: sample }, signal);
      overlay({ ownership: seen.endings[0] ?? seen.ownership });
    }).then(() => signal.aborted || ($("loading").hidden = true));
  }

  async function changeTried(moves, nodeId) {
    const from = viewer.node;
    const outline = await api("record/outline", record(moves), newRecord());
    changeWork({ tried: moves });
    if (moves.length < viewer.record.nodes.length - viewer.record.recorded) viewer.aside = {}; // ids have changed
    const hasMovedOn = viewer.node !== from && !viewer.node.isTried;
    viewer.record = new RecordTree(outline);
    viewer.goTo(viewer.record.nodes[hasMovedOn ? viewer.node.id : nodeId]);
  }

  // Goes to the first of the moves. Those that the tree has already are not added again.
  async function tryMoves(vertices) {
    const { record: tree, node: start } = viewer;
    if (!tree || tree.view(start).stones[tree.vertices.indexOf(vertices[0])]) return;
    const [moves, ids] = [[...tried()], []];
    for (const vertex of vertices) {
      const parent = ids.at(-1) ?? start.id;
      const known = tree.nodes[parent]?.children.find(({ move }) => move?.[1] === vertex);
      ids.push(known?.id ?? tree.recorded + moves.push([parent, vertex]) - 1);
    }
    await changeTried(moves, ids[0]);
  }

  async function remove(doomed) {
    const { nodes, recorded } = viewer.record;
    if (doomed.children.length && !(await confirmed("Remove this move and those tried after it?", "Remove"))) return;
    const ids = new Map(nodes.slice(0, recorded).map((node) => [node, node.id]));
    const moves = [];
    for (const node of nodes.slice(recorded)) {
      if (node !== doomed && ids.has(node.parent)) ids.set(node, recorded + moves.push([ids.get(node.parent), node.move[1]]) - 1);
    }
    await changeTried(moves, ids.get(doomed.parent));
  }

  // Whether the record was opened. One that is kept already comes with the work done in it.
  async function open(blob, name) {
    const { games } = await api(`open?name=${encodeURIComponent(name)}`, blob);
    const isOpened = await reopen(entryWith(games) ?? { id: newId(), games, work: {} });
    const errors = games.filter(({ error }) => error);
    if (isOpened && errors.length && entry.isKept) notify(`Some games cannot be shown. ${errors[0].error}`);
    return isOpened;
  }

  async function reopen(other) {
    const question = "There was no room to keep your work in the open review. Open this record anyway?";
    const isAtRisk = !entry.isKept && Object.keys(entry.work).length && other.id !== entry.id;
    if (isAtRisk && !(await confirmed(question, "Open it"))) return false;
    if (other.id !== entry.id || JSON.stringify(other.games) !== JSON.stringify(entry.games)) {
      entry = other;
      place = { game: entry.games.findIndex(({ sgf }) => sgf), node: null, studied: null };
      attempt(showGame);
    }
    keepEntry();
    location.hash = "review";
    return true;
  }

  async function save(id, format) {
    if (!isAllowed(id)) return;
    const [label, whole, number] = [$(id).textContent, entry, place.game];
    allow(id, false);
    $(id).textContent = "Saving…";
    try {
      const { name, text } = await api("record/save", { ...judged(), format });
      if (format === "html") download(name, text);
      else await saveAll(whole, { number, name, text });
    } finally {
      allow(id, true);
      $(id).textContent = label;
    }
  }

  const chosen = saved.read("review-settings") ?? {};
  for (const id of SETTINGS) {
    if (id in chosen) $(id).value = chosen[id];
    $(id).addEventListener("change", () => {
      const values = Object.fromEntries(SETTINGS.map((each) => [each, $(each).value]));
      saved.write({ "review-settings": { ...values, serverJudge: server.judge } });
    });
  }
  $("judge").onchange = $("depth").onchange = () => {
    viewer.aside = {};
    offerStronger();
    attempt(loadReview);
    loadFigures();
  };
  $("rules").onchange = $("komi").onchange = () => {
    if (!$("komi").reportValidity()) return;
    changeWork({ rules: $("rules").value, komi: Number($("komi").value) });
    attempt(showGame);
  };
  $("stronger").onclick = () => perform(useStronger);
  $("game").onchange = () => {
    place = { game: Number($("game").value), node: null, studied: null };
    attempt(showGame);
  };
  $("adviser").onchange = $("territory").onchange = $("temperature").oninput = loadOverlays;
  $("reading").ontoggle = loadOverlays;
  $("resample").onclick = () => {
    sample++;
    loadOverlays();
  };
  $("try-pass").onclick = () => inTurn(() => tryMoves(["pass"]));
  $("save").onclick = () => perform(() => save("save", "sgf"));
  $("save-page").onclick = () => perform(() => save("save-page", "html"));
  $("show-paste").onclick = () => $("paste").showModal();
  $("paste").querySelector("form").onsubmit = async ({ submitter, target }) => {
    if (submitter.value !== "open") return;
    await perform(async () => (await open(new Blob([target.elements.text.value]), "the pasted text")) && target.reset());
  };
  $("file").onchange = () => {
    const [file] = $("file").files;
    if (file) perform(() => open(file, file.name)).then(() => ($("file").value = ""));
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const [file, other] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    if (other) notify("Drop one file at a time.");
    else perform(() => open(file, file.name));
  });

  attempt(showGame);
  return { open, reopen };
}
