// The call tree of some stacks. A node finds its children only once it is wide enough to draw.
"use strict";

class CallNode {
  /** `tree` holds the stacks, each row's weight, and whether the sites are at the root. */
  constructor(tree, rows, parent = null, id = null) {
    Object.assign(this, { tree, rows, parent, id, depth: parent ? parent.depth + 1 : 0 });
    this.value = tree.stacks.sum(tree.weights, rows);
  }

  /** Widest first. Those of no width are kept, so that a zoom survives a change of measure. */
  get children() {
    this.found ??= this.#rowsByFunction()
      .map(([id, rows]) => new CallNode(this.tree, rows, this, id))
      .sort((a, b) => b.value - a.value || a.id - b.id);
    return this.found;
  }

  /** The nodes from the root to this one. */
  get lineage() {
    const nodes = [];
    for (let node = this; node; node = node.parent) nodes.push(node);
    return nodes.reverse();
  }

  get address() {
    return this.lineage
      .slice(1)
      .map((node) => node.id)
      .join(".");
  }

  /** Returns the node at an address. A function that the selection lacks gets an empty node. */
  descend(address) {
    let node = this;
    for (const id of address ? address.split(".") : []) {
      if (!/^-?\d+$/.test(id) || !this.tree.stacks.functions.has(+id)) break;
      const child = node.children.find((candidate) => candidate.id === +id);
      node = child ?? new CallNode(this.tree, new Int32Array(), node, +id);
    }
    return node;
  }

  /** Returns each function that comes next in the stacks, paired with its rows. */
  #rowsByFunction() {
    const { rows } = this;
    const { stacks, bottomUp } = this.tree;
    const ids = stacks.functionsAt(rows, this.depth, bottomUp);
    const runs = new Map(); // neighbouring rows are mostly alike, so they move together
    for (let start = 0, end = 0; start < rows.length; start = end) {
      while (end < rows.length && ids[end] === ids[start]) end++;
      if (!runs.has(ids[start])) runs.set(ids[start], []);
      runs.get(ids[start]).push(start, end);
    }
    runs.delete(ENDS_HERE);
    return Array.from(runs, ([id, bounds]) => [id, rowsWithin(rows, bounds)]);
  }
}

/** Returns the rows within `bounds`, which alternates starts and ends. */
function rowsWithin(rows, bounds) {
  if (bounds.length === 2) return rows.subarray(...bounds);
  let count = 0;
  for (let run = 0; run < bounds.length; run += 2) count += bounds[run + 1] - bounds[run];
  const found = new Int32Array(count);
  for (let run = 0, at = 0; run < bounds.length; run += 2) {
    for (let i = bounds[run]; i < bounds[run + 1]; i++) found[at++] = rows[i];
  }
  return found;
}
