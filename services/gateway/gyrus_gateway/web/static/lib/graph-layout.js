// Places a graph's nodes: edges pull, nodes push, and labels keep clear of each other. It has no randomness.

const ROUNDS = 300;
const GOLDEN_ANGLE = Math.PI * (3 - Math.sqrt(5));
const SPACING = 62;
const GRAVITY = 1.3;

/** `sizes` are the nodes' [width, height], and `edges` pairs of their indexes. Gives each node's centre. */
export function layOut(sizes, edges) {
  const spiral = (index, wave) => SPACING * Math.sqrt(index + 0.5) * wave(index * GOLDEN_ANGLE);
  const nodes = sizes.map(([width, height], index) => ({
    width,
    height,
    x: spiral(index, Math.cos),
    y: spiral(index, Math.sin),
  }));
  const pairs = nodes.flatMap((a, index) => nodes.slice(index + 1).map((b) => [a, b]));
  for (let round = 0; round < ROUNDS; round++) {
    // The pull to the middle is stronger up and down, since windows and labels are wide.
    for (const node of nodes) Object.assign(node, { dx: -node.x * GRAVITY, dy: -node.y * GRAVITY * 1.35 });
    for (const [a, b] of pairs) push(a, b, (distance) => SPACING ** 2 / distance);
    for (const [a, b] of edges) push(nodes[a], nodes[b], (distance) => -(distance ** 2) / (2.5 * SPACING));
    const reach = SPACING * (1 - round / ROUNDS) ** 2;
    for (const node of nodes) {
      const share = Math.min(1, reach / (Math.hypot(node.dx, node.dy) || 1));
      node.x += node.dx * share;
      node.y += node.dy * share;
    }
  }
  for (let round = 0; round < ROUNDS / 5; round++) pairs.forEach(([a, b]) => separate(a, b));
  return nodes.map(({ x, y }) => ({ x, y }));
}

function push(a, b, force) {
  const distance = Math.hypot(a.x - b.x, a.y - b.y) || 1;
  const [dx, dy] = [a.x - b.x, a.y - b.y].map((part) => (part / distance) * force(distance));
  [a.dx, a.dy, b.dx, b.dy] = [a.dx + dx, a.dy + dy, b.dx - dx, b.dy - dy];
}

function separate(a, b) {
  const overlap = {
    x: (a.width + b.width) / 2 - Math.abs(a.x - b.x),
    y: (a.height + b.height) / 2 - Math.abs(a.y - b.y),
  };
  if (overlap.x <= 0 || overlap.y <= 0) return;
  const axis = overlap.x < overlap.y ? "x" : "y";
  const shift = ((Math.sign(a[axis] - b[axis]) || 1) * overlap[axis]) / 2;
  a[axis] += shift;
  b[axis] -= shift;
}
