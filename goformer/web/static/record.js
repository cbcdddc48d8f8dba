// A record's tree, made from the server's outline of it.

export class RecordTree {
  #before = [];

  constructor(outline) {
    Object.assign(this, outline);
    this.nodes = outline.nodes.map((node, id) => ({ ...node, id, children: [], isTried: id >= outline.recorded }));
    for (const node of this.nodes) {
      node.parent = this.nodes[node.parent] ?? null;
      node.parent?.children.push(node);
      if (node.position !== undefined) this.#before[node.position] ??= node;
    }
    this.moves = outline.game.moves.length;
  }

  // The main line's node after `number` moves, or the nearest that there is.
  after(number) {
    return this.#before[Math.min(Math.max(number, 0), this.moves)];
  }

  // The node of the main line from which `node`'s variation leaves it.
  fork(node) {
    while (!node.main) node = node.parent;
    return node;
  }

  // Stepping stays on the main line, even where a tried move follows its end. A saved record has an
  // empty node there, to keep such a move out of the game.
  next(node) {
    const isFiller = ({ move, comment, changes, children }) => !move && !comment && !changes?.length && !children.some(({ main }) => main);
    return node.children.find((child) => (node.main ? child.main && !isFiller(child) : child.changes));
  }

  // What `BoardView` draws.
  view(node) {
    const path = [];
    for (let step = node; step; step = step.parent) path.push(step);
    const stones = this.vertices.map(() => 0);
    for (const { changes } of path.toReversed()) for (const [point, sign] of changes) stones[point] = sign;
    const { vertices, stars } = this;
    return { size: this.game.size, vertices, stars, stones, turn: node.turn, last: path.find(({ move }) => move)?.move };
  }
}
