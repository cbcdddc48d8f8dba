// Shows a record with its review, and moves through it. It needs no server.

import { BoardView } from "./board.js";
import { drawGraph } from "./graph.js";
import { $, SIDE_NAMES, allow, button, describeResult, describeTerms, element, refill, showPlayers } from "./page.js";
import { badge, bandClass, describeCount, nameOf, showMistakes, showScore, showSummary } from "./panels.js";

export const NO_FINDINGS = { positions: [], mistakes: [], summary: [], bands: {}, done: false };
const LEAST_ADVICE = 0.03;

export class Viewer {
  record = null;
  node = null;
  findings = NO_FINDINGS;
  aside = {}; // the figures of nodes off the main line, by id
  overlays = {}; // other models' { advice, ownership } for this node
  failure = null; // why no more figures will come
  studied = null; // the number of the mistake that is shown, on the position before it
  #board;
  #hooks;
  #touched = null;

  // `hooks` may have onMoved(), onTry(vertices) and onRemove(node).
  constructor(hooks = {}) {
    this.#hooks = hooks;
    const showTouched = (vertex) => {
      this.#touched = vertex;
      this.render();
    };
    this.#board = new BoardView($("review-board"), (vertex) => this.#choosePoint(vertex), showTouched);
    const steps = {
      first: () => this.goTo(this.record.after(0)),
      back: () => this.goTo(this.node.parent),
      forward: () => this.goTo(this.record.next(this.node)),
      last: () => this.goTo(this.record.after(Infinity)),
      "previous-mistake": () => this.#study(this.#neighbour(-1)),
      "next-mistake": () => this.#study(this.#neighbour(1)),
    };
    for (const [id, step] of Object.entries(steps)) $(id).onclick = () => this.record && step();
    document.addEventListener("keydown", (event) => {
      const isTaken = event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey;
      if ($("review").hidden || isTaken || event.target.closest("input, select, textarea, code, dialog")) return;
      const keys = { PageUp: "back", PageDown: "forward", ArrowLeft: "back", ArrowRight: "forward" };
      const id = { ...keys, Home: "first", End: "last", p: "previous-mistake", n: "next-mistake" }[event.key];
      if (!id) return;
      event.preventDefault();
      $(id).click();
    });
    $("move").oninput = () => this.goTo(this.record.after(Number($("move").value)));
    for (const id of ["side", "least", "territory", "adviser"]) $(id).addEventListener("change", () => this.render());
  }

  goTo(node, studied = null) {
    if (!node?.changes) return;
    if (node !== this.node) [this.overlays, this.#touched] = [{}, null];
    [this.node, this.studied] = [node, studied];
    this.render();
    this.#hooks.onMoved?.();
  }

  figuresOf(node) {
    return node.position === undefined ? this.aside[node.id] : this.findings.positions[node.position];
  }

  render() {
    const { record, node, findings } = this;
    if (!record) return;
    const figures = this.figuresOf(node);
    const mistake = findings.mistakes.find(({ move }) => move === this.studied);
    const verdict = this.#verdict();
    const isOver = Boolean(figures?.ending) || (this.#isAtEnd() && Boolean(record.game.result));
    this.#drawBoard(figures, mistake, verdict, isOver);
    showPlayers($("review-players"), record.game, node.captures, isOver ? null : node.turn);
    showScore(figures, this.#hooks.onTry && !this.failure ? "Judging…" : "Not judged", this.#isAtEnd() && record.game.result);
    $("where").textContent = this.#where(mistake);
    refill($("verdict"), mistake ? this.#aboutMistake(mistake) : this.#aboutMove(figures, verdict));
    refill($("branches"), this.#branches(mistake));
    $("comment").textContent = node.comment;
    const terms = describeTerms(record.terms, record.game.date, record.named_rules);
    $("terms").textContent = [record.event, terms].filter(Boolean).join(" · ");

    const now = mistake?.move ?? record.fork(node).number;
    const marked = this.#listed().map(({ move, band }) => ({ move, band: bandClass(band) }));
    const onMove = (number) => this.goTo(record.after(number));
    drawGraph($("graph"), { positions: findings.positions, moves: record.moves, marked, now }, onMove);
    Object.assign($("move"), { max: record.moves, value: record.fork(node).number });
    $("progress").textContent = this.#progress();
    showMistakes(this.#listed(), mistake?.move, findings.done, (chosen) => this.#study(chosen));
    showSummary(findings);
    $("review").classList.toggle("blank", !record.moves);
    allow("first", node !== record.after(0));
    allow("back", node.parent);
    allow("forward", record.next(node));
    allow("last", !this.#isAtEnd());
    allow("previous-mistake", this.#neighbour(-1));
    allow("next-mistake", this.#neighbour(1));
  }

  #drawBoard(figures, mistake, verdict, isOver) {
    const { node, record, overlays } = this;
    const next = record.next(node)?.move;
    const nextBand = node.main && this.findings.mistakes.find(({ move }) => move === node.number + 1)?.band;
    const ring = mistake
      ? { vertex: mistake.played, band: bandClass(mistake.band), lost: mistake.points_lost }
      : next && { vertex: next[1], band: bandClass(nextBand) };
    const choices = figures?.choices.filter(({ probability }, rank) => !rank || probability >= LEAST_ADVICE);
    const isJudges = $("territory").value === "judge" || (!$("territory").value && figures?.ending);
    this.#board.draw(record.view(node), {
      ownership: isJudges ? figures?.ownership?.map((tenths) => tenths / 10) : overlays.ownership,
      dead: figures?.ending?.dead,
      advice: isOver || mistake ? [] : $("adviser").value === "judge" ? choices : overlays.advice,
      line: mistake?.line,
      rings: ring ? [ring] : [],
      lastBand: mistake ? "" : bandClass(verdict?.band),
      marks: node.marks,
      labels: node.labels,
      canPlay: Boolean(this.#hooks.onTry),
    });
  }

  #isAtEnd() {
    return this.node.position === this.record.moves;
  }

  #listed() {
    const [side, least] = [$("side").value, Number($("least").value)];
    return this.findings.mistakes.filter(({ color, points_lost }) => points_lost >= least && (!side || color === side));
  }

  // The listed mistake before or after this position, in the order of the game.
  #neighbour(direction) {
    const here = this.studied ?? this.record.fork(this.node).number + 0.5;
    const beyond = this.#listed().filter(({ move }) => direction * (move - here) > 0);
    return beyond.sort((one, other) => direction * (one.move - other.move))[0];
  }

  #study(mistake) {
    if (!mistake) return;
    this.goTo(this.record.after(mistake.move - 1), mistake.move);
    for (const id of ["this-move", "review-board"]) $(id).scrollIntoView({ block: "nearest" });
  }

  #choosePoint(vertex) {
    const { stones, vertices } = this.record.view(this.node);
    const known = this.node.children.find(({ move }) => move?.[1] === vertex);
    if (known) this.goTo(known);
    else if (!stones[vertices.indexOf(vertex)]) this.#hooks.onTry?.([vertex]);
  }

  // What the move that led here cost, once the positions on both sides of it are judged.
  #verdict() {
    const { node, findings } = this;
    const [before, after] = [node.parent, node].map((each) => each && this.figuresOf(each));
    if (!node.move || !before || !after) return null;
    const [better] = before.best_line;
    if (node.main) {
      const mistake = findings.mistakes.find(({ move }) => move === node.number);
      return { better, mistake, band: mistake?.band, lost: mistake?.points_lost };
    }
    const fall = (node.move[0] === "B" ? 1 : -1) * (before.black_lead - after.black_lead);
    const lost = better === node.move[1] ? 0 : Number(fall.toFixed(1));
    return { better, lost, band: Object.keys(findings.bands).findLast((band) => lost >= findings.bands[band]) };
  }

  #where(mistake) {
    const { node, record } = this;
    if (this.#touched) return `Tap ${this.#touched} again to try it`;
    if (mistake) return `Before move ${mistake.move}: ${SIDE_NAMES[mistake.color]} to play`;
    const last = node.move ? `: ${nameOf(node.move)}` : "";
    if (!node.main) return `${node.isTried ? "Trying" : "Variation,"} move ${node.number}${last}`;
    if (!record.moves) return `${SIDE_NAMES[node.turn]} to play`;
    return `Move ${node.number} of ${record.moves}${last}`;
  }

  #aboutMistake({ color, played, points_lost, band, line, checked }) {
    const lost = `${checked ? "" : "about "}${points_lost.toFixed(1)} points`;
    const follows = line.length > 1 && `, then ${line.slice(1).join(" ")}`;
    return [
      element("p", [badge(band), ` ${SIDE_NAMES[color]} played `, element("b", played), ` and lost ${lost}.`]),
      element("p", ["Better: ", element("b", line[0], { className: "better" }), follows]),
    ];
  }

  #aboutMove(figures, verdict) {
    const lines = [];
    const { result } = this.record.game;
    if (verdict?.band) {
      lines.push([badge(verdict.band), ` Lost ${verdict.lost.toFixed(1)} points. Better: `, element("b", verdict.better)]);
    } else if (verdict && !figures.ending) {
      const isBest = verdict.better === this.node.move[1];
      lines.push(isBest ? "The judge's first choice." : `A sound move. The judge's choice was ${verdict.better}.`);
    }
    const { assumed } = this.record.terms;
    if (figures?.ending) lines.push(describeCount(figures.ending));
    if (figures?.ending && assumed.length) lines.push(`The record does not give the ${assumed.join(" or the ")}, so this is the likeliest count.`);
    if (this.#isAtEnd() && result) lines.push(`The record says: ${describeResult(result)}.`);
    for (const { error } of this.node.children) if (error) lines.push(`A variation cannot be played: ${error}.`);
    return lines.map((line) => element("p", line));
  }

  #branches(mistake) {
    const { node, record } = this;
    const { onTry, onRemove } = this.#hooks;
    const blamed = !mistake && this.#verdict()?.mistake;
    const others = node.children.filter((child) => child.changes && child !== record.next(node));
    const variation = (child) => {
      const title = `${child.isTried ? "Tried" : "Variation"}: ${child.move ? nameOf(child.move) : "no move"}`;
      return button(title, `node-${child.id}`, () => this.goTo(child));
    };
    return [
      mistake && onTry && button("Play out the better line", "line", () => onTry(mistake.line)),
      blamed && button("Show the better move", "better", () => this.#study(blamed)),
      !node.main && button("Back to the game", "main-line", () => this.goTo(record.fork(node)), "primary"),
      node.isTried && onRemove && button("Remove", "remove", () => onRemove(node)),
      ...others.map(variation),
    ];
  }

  #progress() {
    const { positions, done, judge } = this.findings;
    if (this.failure || done) return this.failure ?? `Judged by ${judge}`;
    return positions.length > this.record.moves ? "Checking the mistakes…" : "Taking a first look…";
  }
}
