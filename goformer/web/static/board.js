// Draws a position and reports the points that are chosen. It knows no rules.

import { SIDE_NAMES, element, shape } from "./page.js";

const STEPS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };
const sideOf = (sign) => (sign > 0 ? "B" : "W");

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

  constructor(container, onPoint) {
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
    this.#svg.addEventListener("click", (event) => choose(this.#pointAt(event)));
    this.#svg.addEventListener("pointermove", (event) => this.#moveCursor(this.#pointAt(event)));
    this.#svg.addEventListener("pointerleave", () => this.#moveCursor(null));
    this.#svg.addEventListener("blur", () => this.#moveCursor(null));
    this.#svg.addEventListener("keydown", (event) => {
      if (event.key in STEPS) this.#step(...STEPS[event.key]);
      else if (event.key === "Enter" || event.key === " ") choose(this.#cursor);
      else return;
      event.preventDefault();
    });
  }

  draw(view, { ownership = [], dead = [], advice = [], canPlay = true } = {}) {
    if (view.game.size !== this.#view?.game.size) this.#cursor = null;
    this.#view = view;
    this.#canPlay = canPlay;
    const at = (point, shift = 0) => this.#place(point, shift);
    const parts = this.#emptyBoard();
    view.stones.forEach((sign, point) => {
      if (!sign) return;
      const vertex = view.vertices[point];
      const state = dead.includes(vertex) ? "dead" : "";
      if (!state) parts.push(shape("circle", { ...at(point, 0.05), r: 0.47, class: "shadow" }));
      const look = { class: `stone ${sideOf(sign)} ${state}`, "data-vertex": vertex };
      parts.push(shape("circle", { ...at(point), r: 0.475, ...look }));
    });
    const [side, vertex] = view.game.moves.at(-1) ?? [];
    const last = view.vertices.indexOf(vertex);
    if (last >= 0) parts.push(shape("circle", { ...at(last), r: 0.22, class: `last ${side}` }));
    ownership.forEach((owner, point) => {
      if (Math.abs(owner) < 0.1 || owner * view.stones[point] > 0) return;
      const { cx, cy } = at(point);
      const width = 0.46 * Math.sqrt(Math.abs(owner));
      const box = { x: cx - width / 2, y: cy - width / 2, width, height: width };
      parts.push(shape("rect", { ...box, class: `owner ${sideOf(owner)}` }));
    });
    advice.forEach(({ move, probability }, rank) => {
      if (!view.vertices.includes(move)) return;
      const { cx, cy } = at(view.vertices.indexOf(move));
      const percent = probability < 0.005 ? "<1" : `${Math.round(100 * probability)}`;
      parts.push(
        shape("circle", { cx, cy, r: 0.42, class: `advice ${rank ? "" : "best"}` }),
        shape("text", { x: cx, y: cy, class: "advice-label" }, percent),
      );
    });
    this.#drawing.replaceChildren(...parts);
    this.#moveCursor(this.#cursor);
  }

  #emptyBoard() {
    const { game, vertices, stars } = this.#view;
    const end = game.size - 1;
    const letter = 0.16 + 0.012 * game.size;
    const [gap, margin] = [0.52 + 0.7 * letter, 0.6 + 1.6 * letter];
    this.#svg.setAttribute("viewBox", [-margin, -margin, end + 2 * margin, end + 2 * margin].join(" "));
    const parts = [];
    for (let line = 0; line <= end; line++) {
      parts.push(shape("path", { d: `M0 ${line}H${end}M${line} 0V${end}`, class: "grid" }));
      for (const edge of [-gap, end + gap]) {
        parts.push(
          shape("text", { x: line, y: edge, "font-size": letter }, vertices[line][0]),
          shape("text", { x: edge, y: line, "font-size": letter }, `${game.size - line}`),
        );
      }
    }
    return [...parts, ...stars.map((at) => shape("circle", { ...this.#place(at), r: 0.09, class: "star" }))];
  }

  #place(point, shift = 0) {
    const { size } = this.#view.game;
    return { cx: (point % size) + shift, cy: Math.floor(point / size) + shift };
  }

  #pointAt({ clientX, clientY }) {
    if (!this.#view) return null;
    const { size } = this.#view.game;
    const { x, y } = new DOMPoint(clientX, clientY).matrixTransform(this.#svg.getScreenCTM().inverse());
    const [column, row] = [Math.round(x), Math.round(y)];
    return Math.min(column, row) >= 0 && Math.max(column, row) < size ? row * size + column : null;
  }

  // The first key press shows the cursor in the centre.
  #step(right, down) {
    const { game, vertices, stones } = this.#view;
    const within = (line) => Math.min(Math.max(line, 0), game.size - 1);
    let point = Math.floor(game.size / 2) * (game.size + 1);
    if (this.#cursor !== null) {
      const { cx, cy } = this.#place(this.#cursor);
      point = within(cy + down) * game.size + within(cx + right);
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
    const attributes = { ...this.#place(point), class: `cursor ${ghost}` };
    for (const [name, value] of Object.entries(attributes)) this.#cursorMark.setAttribute(name, value);
  }
}
