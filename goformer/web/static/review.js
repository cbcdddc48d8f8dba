// The Review tab: opens records, and brings the viewer what the server finds in them.

import { $, allow, isAllowed, setOptions } from "./page.js";
import { RecordTree } from "./record.js";
import { api, attempt, confirmed, download, latest, notify, persistently, saved } from "./session.js";
import { NO_FINDINGS, Viewer } from "./viewer.js";

const BLANK = [{ title: "An empty board", sgf: "(;GM[1]FF[4]SZ[19]RU[Chinese]KM[7.5])" }];
const SETTINGS = ["judge", "depth", "adviser", "territory", "temperature", "side", "least"];

export function startReview(players, server) {
  let games = saved.read("records") ?? BLANK; // each is { title, sgf } or { error }
  // For each game, `tried` holds the moves that were tried in it, as [parent's id, vertex].
  let place = saved.read("place") ?? { game: 0, node: null, studied: null, tried: {}, unsaved: {} };
  let [edits, sample] = [Promise.resolve(), 0];
  const [newRecord, newReview, newFigures, newOverlays] = [latest(), latest(), latest(), latest()];
  const viewer = new Viewer({
    onMoved() {
      Object.assign(place, { node: viewer.node.id, studied: viewer.studied });
      saved.write("place", place);
      loadFigures();
      loadOverlays();
    },
    onTry: (vertices) => inTurn(() => tryMoves(vertices)),
    onRemove: (node) => inTurn(() => node === viewer.node && remove(node)),
  });

  const tried = () => place.tried[place.game] ?? [];
  const record = (moves = tried()) => ({ sgf: games[place.game].sgf, tried: moves });
  const judged = (moves) => ({ ...record(moves), judge: $("judge").value, depth: Number($("depth").value) });
  // A move that is tried while the last is on its way follows it.
  const inTurn = (action) => (edits = edits.then(() => attempt(action)));

  async function showGame() {
    for (const stop of [newReview, newFigures, newOverlays]) stop();
    viewer.record = null;
    $("review").setAttribute("aria-busy", true);
    setOptions($("game"), games.map(({ title, error }, n) => [n, `${n + 1}. ${title ?? error}`, !title]), place.game);
    $("games").hidden = games.length < 2;
    const outline = await persistently("record/outline", record(), newRecord());
    $("review").setAttribute("aria-busy", false);
    const names = players.filter(({ name, size }) => name !== "random" && (size ?? outline.game.size) === outline.game.size);
    const options = names.map(({ name }) => [name, name]);
    const chosen = saved.read("review-settings") ?? {};
    const isKept = chosen.serverJudge === server.judge && names.some(({ name }) => name === chosen.judge);
    setOptions($("judge"), options, isKept ? chosen.judge : server.judge);
    setOptions($("adviser"), [["judge", "The judge"], ...options, ["", "Nobody"]], chosen.adviser);
    Object.assign(viewer, { record: new RecordTree(outline), findings: NO_FINDINGS, aside: {} });
    viewer.goTo(viewer.record.nodes[place.node] ?? viewer.record.after(0), place.studied);
    await loadReview();
  }

  async function loadReview() {
    const [signal, request] = [newReview(), judged([])];
    Object.assign(viewer, { findings: NO_FINDINGS, failure: null });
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
    place.tried[place.game] = moves;
    place.unsaved[place.game] = moves.length > 0;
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

  // Whether the record was opened.
  async function open(blob, name) {
    const found = (await api(`open?name=${encodeURIComponent(name)}`, blob)).games;
    if (JSON.stringify(found) === JSON.stringify(games)) return true;
    const question = "The moves that you tried in the open review are not saved. Open this record anyway?";
    if (Object.values(place.unsaved).some(Boolean) && !(await confirmed(question, "Open it"))) return false;
    games = found;
    place = { game: games.findIndex(({ sgf }) => sgf), node: null, studied: null, tried: {}, unsaved: {} };
    saved.write("records", games);
    saved.write("place", place);
    const errors = games.filter(({ error }) => error);
    notify(errors.length ? `Some games cannot be shown. ${errors[0].error}` : "");
    attempt(showGame);
    return true;
  }

  async function save(id, format) {
    if (!isAllowed(id)) return;
    const [label, ours, number, moves] = [$(id).textContent, place, place.game, tried()];
    allow(id, false);
    $(id).textContent = "Saving…";
    try {
      const { name, text } = await api("record/save", { ...judged(), format });
      download(name, text);
      if (format === "sgf" && ours.tried[number] === moves) ours.unsaved[number] = false;
      saved.write("place", place);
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
      saved.write("review-settings", { ...values, serverJudge: server.judge });
    });
  }
  $("judge").onchange = $("depth").onchange = () => {
    viewer.aside = {};
    attempt(loadReview);
    loadFigures();
  };
  $("game").onchange = () => {
    Object.assign(place, { game: Number($("game").value), node: null, studied: null });
    attempt(showGame);
  };
  $("adviser").onchange = $("territory").onchange = $("temperature").oninput = loadOverlays;
  $("reading").ontoggle = loadOverlays;
  $("resample").onclick = () => {
    sample++;
    loadOverlays();
  };
  $("try-pass").onclick = () => inTurn(() => tryMoves(["pass"]));
  $("save").onclick = () => attempt(() => save("save", "sgf"));
  $("save-page").onclick = () => attempt(() => save("save-page", "html"));
  $("show-paste").onclick = () => $("paste").showModal();
  $("paste").querySelector("form").onsubmit = async ({ submitter, target }) => {
    if (submitter.value !== "open") return;
    await attempt(async () => (await open(new Blob([target.elements.text.value]), "the pasted text")) && target.reset());
  };
  $("file").onchange = () => {
    const [file] = $("file").files;
    if (file) attempt(() => open(file, file.name)).then(() => ($("file").value = ""));
  };
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const [file, other] = event.dataTransfer.files;
    if (!file) return;
    event.preventDefault();
    if (other) notify("Drop one file at a time.");
    else attempt(async () => (await open(file, file.name)) && (location.hash = "review"));
  });

  attempt(showGame);
  return { open };
}
