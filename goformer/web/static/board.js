// Draws a position and reports the points that are chosen. It knows no rules.

import { SIDE_NAMES, element, shape } from "./page.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const sideOf = (sign) => (sign > 0 ? "B" : "W");
const MARKS = {
  circle: "M-.24 0a.24 .24 0 1 0 .48 0a.24 .24 0 1 0-.48 0",
  square: "M-.21-.21h.42v.42h-.42z",
  triangle: "M0-.29L.26 .17H-.26z",
  cross: "M-.2-.2l.4 .4m0-.4l-.4 .4",
};

function gradient(id, light, dark) {
  const stops = [light, dark].map((color, offset) => shape("stop", { offset, "stop-color": color }));
  return shape("radialGradient", { id, cx: 0.35, cy: 0.3, r: 0.7 }, ...stops);
}

export class BoardView {
  #svg;
  #spoken = element("span", "", { className: "spoken", ariaLive: "polite" });
  #drawing = shape("g");
  #cursorMark = shape("circle", { r: 0.45, visibility: "hidden" });
  #cursor = null;
  #view = null;
  #canPlay = false;
  #canMark = false; // whether choosing a stone does something
  #touched = null; // the point that one more tap chooses
  #isTouch = false;
  #hasKeyboardFocus = false;

  // `onTouched` is told of a point that waits for its second tap.
  constructor(container, onPoint, onTouched = () => {}) {
    const [black, white] = [`${container.id}-black`, `${container.id}-white`];
    const label = "Go board. The arrow keys choose a point, and Enter plays it.";
    this.#svg = shape(
      "svg",
      { tabindex: 0, role: "application", "aria-label": label },
      shape("defs", {}, gradient(black, "#5a5a5a", "#0c0c0c"), gradient(white, "#fff", "#d6d3cb")),
      this.#drawing,
      this.#cursorMark,
    );
    this.#svg.style.setProperty("--black-stone", `url(#${black})`);
    this.#svg.style.setProperty("--white-stone", `url(#${white})`);
    container.append(this.#svg, this.#spoken);

    const choose = (point) => point !== null && onPoint(this.#view.vertices[point]);
    const hover = (event, point) => event.pointerType === "mouse" && this.#moveCursor(point);
    this.#svg.addEventListener("pointerdown", (event) => {
      this.#isTouch = event.pointerType !== "mouse";
      this.#hasKeyboardFocus = false;
    });
    this.#svg.addEventListener("click", (event) => {
      const point = this.#pointAt(event);
      const isLive = point !== null && (this.#view.stones[point] ? this.#canMark : this.#canPlay);
      this.#touched = this.#isTouch && isLive && point !== this.#touched ? point : null;
      if (this.#isTouch) this.#moveCursor(this.#touched);
      onTouched(this.#view?.vertices[this.#touched] ?? null);
      if (this.#touched === null) choose(point);
    });
    this.#svg.addEventListener("pointermove", (event) => hover(event, this.#pointAt(event)));
    this.#svg.addEventListener("pointerleave", (event) => hover(event, null));
    this.#svg.addEventListener("focus", () => (this.#hasKeyboardFocus = this.#svg.matches(":focus-visible")));
    this.#svg.addEventListener("blur", () => this.#moveCursor(this.#touched));
    this.#svg.addEventListener("keydown", (event) => {
      // After a click on the board, the arrows still step through a review.
      if (container.dataset.arrows === "step" && !this.#hasKeyboardFocus) return;
      if (event.key in STEPS) this.#step(...STEPS[event.key]);
      else if (event.key === "Enter" || event.key === " ") choose(this.#cursor);
      else return;
      event.preventDefault();
    });
  }

  // `view` is { size, vertices, stars, stones, turn, last }, and `last` is a [side, vertex].
  draw(view, layers = {}) {
    const { ownership, dead = [], advice = [], line = [], rings = [], marks = {}, labels = {} } = layers;
    const isNew = String(view.stones) !== String(this.#view?.stones) || view.turn !== this.#view.turn;
    if (view.size !== this.#view?.size || (isNew && this.#touched !== null)) this.#cursor = this.#touched = null;
    this.#view = view;
    [this.#canPlay, this.#canMark] = [layers.canPlay ?? true, layers.canMark ?? false];
    const { group = [], lineTurn = view.turn, isBetter = true } = layers;
    const written = new Set([...line, ...Object.keys(marks), ...Object.keys(labels)]);
    const parts = [
      ...this.#emptyBoard(),
      ...view.vertices.map((vertex, point) => this.#stone(point, dead.includes(vertex))),
      ...(ownership ?? []).map((owner, point) => this.#owner(point, owner)),
      !written.has(view.last?.[1]) && !group.includes(view.last?.[1]) && this.#last(layers.lastBand),
      ...group.map((vertex) => !written.has(vertex) && this.#mark(vertex, shape("path", { d: MARKS.triangle }), "group")),
      ...advice.map((choice, rank) => !written.has(choice.move) && this.#advice(choice, rank)),
      ...Object.entries(marks).map(([vertex, mark]) => this.#mark(vertex, shape("path", { d: MARKS[mark] }))),
      ...Object.entries(labels).map(([vertex, text]) => this.#mark(vertex, this.#label(text))),
      ...line.map((vertex, step) => line.indexOf(vertex) === step && this.#lineStone(vertex, step, lineTurn, isBetter)),
      ...rings.map((ring) => this.#ring(ring, written.has(ring.vertex))),
    ];
    this.#drawing.replaceChildren(...parts.flat().filter(Boolean));
    this.#moveCursor(this.#cursor);
  }

  // A group that is centred on `vertex`, or nothing for a pass.
  #on(vertex, className, ...children) {
    const point = this.#view.vertices.indexOf(vertex);
    if (point < 0) return null;
    const { cx, cy } = this.#place(point);
    const attributes = { transform: `translate(${cx} ${cy})`, class: className, "data-vertex": vertex };
    return shape("g", attributes, ...children);
  }

  #stone(point, isDead) {
    const sign = this.#view.stones[point];
    if (!sign) return null;
    const look = { class: `stone ${sideOf(sign)} ${isDead ? "dead" : ""}`, "data-vertex": this.#view.vertices[point] };
    const shadow = !isDead && shape("circle", { ...this.#place(point, 0.05), r: 0.47, class: "shadow" });
    return [shadow, shape("circle", { ...this.#place(point), r: 0.475, ...look })];
  }

  #owner(point, owner) {
    if (Math.abs(owner) < 0.15 || owner * this.#view.stones[point] > 0) return null;
    const { cx, cy } = this.#place(point);
    const width = 0.4 * Math.sqrt(Math.abs(owner));
    const box = { x: cx - width / 2, y: cy - width / 2, width, height: width };
    return shape("rect", { ...box, class: `owner ${sideOf(owner)}` });
  }

  #last(band = "") {
    const [side, vertex] = this.#view.last ?? [];
    return this.#on(vertex, `last ${side} ${band}`, shape("circle", { r: 0.22 }));
  }

  #advice({ move, probability }, rank) {
    const share = probability < 0.005 ? "<1" : `${Math.round(100 * probability)}`;
    const label = shape("text", {}, probability === undefined ? "" : share);
    return this.#on(move, `advice ${rank ? "" : "best"}`, shape("circle", { r: 0.42 }), label);
  }

  #label(text) {
    const short = [...text].slice(0, 4);
    return shape("text", { "font-size": short.length > 2 ? 0.34 : 0.56 }, short.join(""));
  }

  #mark(vertex, sign, kind = "") {
    const stone = this.#view.stones[this.#view.vertices.indexOf(vertex)];
    const backing = stone ? [] : [shape("circle", { r: 0.38 })];
    return this.#on(vertex, `mark ${kind} ${stone ? sideOf(stone) : ""}`, ...backing, sign);
  }

  #lineStone(vertex, step, turn, isBetter) {
    const side = (turn === "B") === (step % 2 === 0) ? "B" : "W";
    const parts = [shape("circle", { r: 0.45 }), shape("text", {}, `${step + 1}`)];
    return this.#on(vertex, `line ${side} ${step ? "" : isBetter ? "better" : "worse"}`, ...parts);
  }

  // The move that was played next: a dashed ring, or with `lost` a disc in its band's colour.
  #ring({ vertex, band = "", lost }, isCovered) {
    if (lost === undefined) return this.#on(vertex, `next ${band}`, shape("circle", { r: 0.45 }));
    const label = shape("text", {}, isCovered ? "" : `−${lost < 10 ? lost.toFixed(1) : Math.round(lost)}`);
    return this.#on(vertex, `played ${band} ${isCovered ? "hollow" : ""}`, shape("circle", { r: 0.5 }), label);
  }

  #emptyBoard() {
    const { size, vertices, stars } = this.#view;
    const end = size - 1;
    const letter = 0.16 + 0.012 * size;
    const [gap, margin] = [0.52 + 0.7 * letter, 0.6 + 1.6 * letter];
    this.#svg.setAttribute("viewBox", [-margin, -margin, end + 2 * margin, end + 2 * margin].join(" "));
    const parts = [];
    for (let line = 0; line <= end; line++) {
      parts.push(shape("path", { d: `M0 ${line}H${end}M${line} 0V${end}`, class: "grid" }));
      for (const edge of [-gap, end + gap]) {
        parts.push(
          shape("text", { x: line, y: edge, "font-size": letter }, vertices[line][0]),
          shape("text", { x: edge, y: line, "font-size": letter }, `${size - line}`),
        );
      }
    }
    return [...parts, ...stars.map((at) => shape("circle", { ...this.#place(at), r: 0.09, class: "star" }))];
  }

  #place(point, shift = 0) {
    const { size } = this.#view;
    return { cx: (point % size) + shift, cy: Math.floor(point / size) + shift };
  }

  #pointAt({ clientX, clientY }) {
    if (!this.#view) return null;
    const { size } = this.#view;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
    const [column, row] = [Math.round(x), Math.round(y)];
    return Math.min(column, row) >= 0 && Math.max(column, row) < size ? row * size + column : null;
  }

  // The first key press shows the cursor in the centre.
  #step(right, down) {
    const { size, vertices, stones } = this.#view;
    const within = (line) => Math.min(Math.max(line, 0), size - 1);
    let point = Math.floor(size / 2) * (size + 1);
    if (this.#cursor !== null) {
      const { cx, cy } = this.#place(this.#cursor);
      point = within(cy + down) * size + within(cx + right);
    }
    this.#moveCursor(point);
    const holds = stones[point] ? SIDE_NAMES[sideOf(stones[point])] : "empty";
    this.#spoken.textContent = `${vertices[point]}, ${holds}`;
  }

  #moveCursor(point) {
    this.#cursor = point;
    this.#cursorMark.setAttribute("visibility", point === null ? "hidden" : "visible");
    if (point === null) return;
    const ghost = this.#canPlay && !this.#view.stones[point] ? this.#view.turn : "";
    const attributes = { ...this.#place(point), class: `cursor ${ghost} ${point === this.#touched ? "touched" : ""}` };
    for (const [name, value] of Object.entries(attributes)) this.#cursorMark.setAttribute(name, value);
  }
}
