// Shows a record with its review, and moves through it. It needs no server.

import { BoardView } from "./board.js";
import { drawGraph } from "./graph.js";
import { $, SIDE_NAMES, allow, button, describeResult, describeTerms, element, isTouchScreen, refill, showPlayers, sumRows } from "./page.js";
import { aboutMistake, badge, bandClass, describeCount, mistakeLayers, nameOf, showMistakes, showScore, showSummary } from "./panels.js";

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
  solution = null; // what was read of a group at this node, or {} while it is being read
  #isPunished = false; // whether the studied mistake shows its punishment
  #board;
  #hooks;
  #touched = null;

  // `hooks` may have onMoved(), onTry(vertices), onRemove(node), onSolve(vertex) and onMark(vertex).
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
      if ($("review").hidden || isTaken || event.target.closest("input[type=number], textarea, code, dialog")) return;
      const keys = { PageUp: "back", PageDown: "forward", ArrowLeft: "back", ArrowRight: "forward" };
      const id = { ...keys, Home: "first", End: "last", p: "previous-mistake", n: "next-mistake" }[event.key.replace(/^.$/, (key) => key.toLowerCase())];
      if (!id || (event.target.matches("input") && event.key.length > 1)) return;
      event.preventDefault();
      if (event.target.matches("select")) event.target.blur(); // Firefox would change it all the same
      $(id).click();
    });
    $("move").oninput = () => this.goTo(this.record.after(Number($("move").value)));
    for (const id of ["side", "least", "territory", "adviser"]) $(id).addEventListener("change", () => this.render());
  }

  goTo(node, studied = null) {
    if (!node?.changes) return;
    if (node !== this.node) [this.overlays, this.#touched] = [{}, null];
    [this.node, this.studied, this.solution, this.#isPunished] = [node, studied, null, false];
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
    const isPosed = record.is_problem && !node.number && !this.solution?.status; // its status would give it away
    const absence = isPosed ? "Life and death" : this.#hooks.onTry && !this.failure ? "Judging…" : "Not judged";
    showScore(isPosed ? null : figures, absence, this.#isAtEnd() && record.game.result);
    $("where").textContent = this.#where(mistake);
    refill($("verdict"), this.#aboutGroup() ?? (mistake ? aboutMistake(mistake, this.#isPunished) : this.#aboutMove(figures, verdict)));
    $("review-sum").replaceChildren(...(figures?.ending ? sumRows(figures.ending.sums) : []));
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
    $("review").classList.toggle("blank", !record.moves || record.is_problem);
    $("review").classList.toggle("empty", record.recorded === 1 && !record.nodes[0].changes.length && !record.nodes[0].comment);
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
    const ring = next && !record.is_problem && { vertex: next[1], band: bandClass(nextBand) };
    const { solution } = this;
    const read = solution?.status && { line: solution.is_settled ? [] : solution.line, group: solution.group, rings: [] };
    const choices = figures?.choices.filter(({ probability }, rank) => !rank || probability >= LEAST_ADVICE);
    const isJudges = $("territory").value === "judge" || (!$("territory").value && figures?.ending);
    this.#board.draw(record.view(node), {
      ownership: isJudges ? figures?.ownership?.map((tenths) => tenths / 10) : overlays.ownership,
      dead: figures?.ending?.dead,
      advice: isOver || mistake || read || record.is_problem ? [] : $("adviser").value === "judge" ? choices : overlays.advice,
      group: figures?.ending?.doubtful ?? verdict?.mistake?.stones,
      rings: ring ? [ring] : [],
      lastBand: mistake ? "" : bandClass(verdict?.band),
      marks: node.marks,
      labels: node.labels,
      canPlay: Boolean(this.#hooks.onTry),
      canMark: Boolean(this.#hooks.onSolve),
      ...(read || (mistake && mistakeLayers(mistake, this.#isPunished))),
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
    else if (this.#isCounted()) this.#hooks.onMark?.(vertex);
    else this.#hooks.onSolve?.(vertex);
  }

  #isCounted() {
    return this.#isAtEnd() && Boolean(this.figuresOf(this.node)?.ending);
  }

  // What the move that led here cost, once the positions on both sides of it are judged.
  #verdict() {
    const { node, findings } = this;
    const [before, after] = [node.parent, node].map((each) => each && this.figuresOf(each));
    if (!node.move || !before || !after || node.number === node.parent.number) return null;
    if ([before.status, after.status].includes("unknown")) return null;
    const [better] = before.best_line;
    if (node.main) {
      const mistake = findings.mistakes.find(({ moves }) => moves.includes(node.number));
      return { better, mistake, band: mistake?.band, lost: mistake?.points_lost };
    }
    const fall = (node.move[0] === "B" ? 1 : -1) * (before.black_lead - after.black_lead);
    const lost = better === node.move[1] ? 0 : Number(fall.toFixed(1));
    return { better, lost, band: Object.keys(findings.bands).findLast((band) => lost >= findings.bands[band]) };
  }

  #where(mistake) {
    const { node, record } = this;
    if (this.#touched) {
      const isStone = record.view(node).stones[record.vertices.indexOf(this.#touched)];
      return `Tap ${this.#touched} again to ${!isStone ? "try it" : this.#isCounted() ? "mark it" : "ask if it lives"}`;
    }
    if (mistake) return `Before move ${mistake.move}: ${SIDE_NAMES[mistake.color]} to play`;
    const last = node.move ? `: ${nameOf(node.move)}` : "";
    if (!node.main) return `${node.isTried ? "Trying" : "Variation,"} move ${node.number}${last}`;
    if (node.move && !node.number) return `Handicap stone: ${node.move[1]}`;
    if (!record.moves || (record.is_problem && !node.number)) return `${SIDE_NAMES[node.turn]} to play`;
    return `Move ${node.number} of ${record.moves}${last}`;
  }

  #aboutGroup() {
    if (!this.solution) return null;
    return (this.solution.sentences ?? ["Reading…"]).map((sentence) => element("p", sentence));
  }

  #aboutMove(figures, verdict) {
    const lines = [];
    const { result } = this.record.game;
    if (verdict?.band) {
      lines.push([badge(verdict.band), ` Lost ${verdict.lost.toFixed(1)} points. Better: `, element("b", verdict.better)]);
      if (verdict.mistake) lines.push(verdict.mistake.explanation);
    } else if (verdict && figures.status) {
      lines.push("No move does better.");
    } else if (verdict && !figures.ending) {
      const isBest = verdict.better === this.node.move[1];
      lines.push(isBest ? "The judge's first choice." : `A sound move. The judge's choice was ${verdict.better}.`);
    }
    const { assumed } = this.record.terms;
    if (figures?.ending) lines.push(describeCount(figures.ending));
    const choose = isTouchScreen() ? "Tap a group twice" : "Click a group";
    if (this.#isCounted() && this.#hooks.onMark) lines.push(`${choose} to mark it dead or alive.`);
    if (figures?.ending && assumed.length) lines.push(`The record does not give the ${assumed.join(" or the ")}, so this is the likeliest count.`);
    if (this.#isAtEnd() && result) lines.push(`The record says: ${describeResult(result)}.`);
    for (const { error } of this.node.children) if (error) lines.push(`A variation cannot be played: ${error}.`);
    return lines.map((line) => element("p", line));
  }

  #branches(mistake) {
    const { node, record } = this;
    const { onTry, onRemove, onSolve } = this.#hooks;
    const blamed = !mistake && this.#verdict()?.mistake;
    const others = node.children.filter((child) => child.changes && child !== record.next(node));
    const variation = (child) => {
      const title = `${child.isTried ? "Tried" : "Variation"}: ${child.move ? nameOf(child.move) : "no move"}`;
      return button(title, `node-${child.id}`, () => this.goTo(child));
    };
    const flip = () => {
      [this.#isPunished, this.solution] = [!this.#isPunished, null];
      this.render();
    };
    let [line, lineName] = this.#isPunished ? [[mistake?.played, ...(mistake?.punishment ?? [])], "punishment"] : [mistake?.line, "better line"];
    if (this.solution) [line, lineName] = [!this.solution.is_settled && this.solution.line, "line"];
    return [
      mistake?.punishment.length && button(this.#isPunished ? "Show the better line" : "Show the punishment", "punishment", flip),
      line?.length && onTry && button(`Play out the ${lineName}`, "line", () => onTry(line)),
      record.is_problem && onSolve && !this.solution && button("Solve", "solve", () => onSolve(null), "primary"),
      blamed && button("Show the better move", "better", () => this.#study(blamed)),
      !node.main && button(record.is_problem ? "Back to the problem" : "Back to the game", "main-line", () => this.goTo(record.fork(node)), "primary"),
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
