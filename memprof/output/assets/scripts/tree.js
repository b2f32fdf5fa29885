// The call tree of some stacks. A node finds its children only once it is wide enough to draw.
"use strict";

class CallNode {
  /** `tree` holds the stacks, each row's weight, and whether the sites are at the root. */
  constructor(tree, rows, parent = null, id = null) {
    Object.assign(this, { tree, rows, parent, id, depth: parent ? parent.depth + 1 : 0 });
    this.value = tree.stacks.sum(tree.weights, rows);
  }

  /** Widest first. */
  get children() {
    this.found ??= Array.from(this.#rowsByFunction(), ([id, rows]) => new CallNode(this.tree, rows, this, id))
      .filter((child) => child.value > 0)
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
    return this.lineage.slice(1).map((node) => node.id).join(".");
  }

  /** The node at an address, or the last one on the way that exists. */
  descend(address) {
    let node = this;
    for (const id of address ? address.split(".") : []) {
      const child = node.children.find((candidate) => String(candidate.id) === id);
      if (!child) break;
      node = child;
    }
    return node;
  }

  #rowsByFunction() {
    const { rows, depth } = this;
    const { starts, path, functionOf } = this.tree.stacks;
    const { bottomUp } = this.tree;
    const groups = new Map();
    let [lastId, group] = [null, null]; // neighbouring rows are mostly alike
    for (let i = 0; i < rows.length; i++) {
      const start = starts[rows[i]];
      const end = starts[rows[i] + 1];
      if (end - start <= depth) continue;
      const id = functionOf[path[bottomUp ? end - 1 - depth : start + depth]];
      if (id !== lastId) {
        lastId = id;
        if (!(group = groups.get(id))) groups.set(id, (group = []));
      }
      group.push(rows[i]);
    }
    return groups;
  }
}
