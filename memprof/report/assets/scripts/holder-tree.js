// The trees of report/holders.py, and the section of the panel that leads into them.
"use strict";

const HOLDERS_IN_PANEL = 6;
const HOLDER_MOMENTS = { peak: "near the peak", end: "at the end" };

/** Returns the root of the tree at a moment, with all nodes in `byId`; or null if there is none. */
function holderTree({ stacks, data: { holders } }, at) {
  const key = `${stacks.mode}.${at}`;
  if (!holders?.trees[key]) return null;
  return ((holders.built ??= {})[key] ??= linkedHolders(holders.nodes, holders.trees[key]));
}

function linkedHolders(nodes, rows) {
  const root = { id: -1, name: "all", type: "", depth: 0, children: [], own_size: 0 };
  root.byId = new Map([[root.id, root]]);
  for (const row of rows) {
    const [parentId, name] = nodes[row.id];
    const parent = root.byId.get(parentId);
    const node = { ...row, name, parent, depth: parent.depth + 1, children: [] };
    parent.children.push(node);
    root.byId.set(node.id, node);
  }
  return Object.assign(root, { held_size: d3.sum(root.children, (node) => node.held_size) });
}

/** Splits a name such as `Order.note` into its struct and its field. */
function holderLabel({ name }) {
  const own = /^[^(].*\.(\w+)$/s.exec(name)?.[1] ?? name;
  return { name, scope: name.slice(0, -own.length), own };
}

/** Returns the nodes from the root down to this one. */
const holderPath = (node) => (node ? [...holderPath(node.parent), node] : []);

const holderPathText = (node) =>
  holderPath(node)
    .slice(1)
    .map(({ name }) => name)
    .join(" › ");

/** Lists the holders of the blocks that were allocated on these source lines. */
function holderSection(book, lines, measure) {
  const moments = ["live_size", "leaked_size"].includes(measure)
    ? ["end", "peak"]
    : ["peak", "end"];
  const at = moments.find((moment) => holderTree(book, moment));
  if (!at) return null;
  const ids = new Set(lines.map(({ id }) => id));
  const rows = Array.from(holderTree(book, at).byId.values(), (node) => ({
    node,
    size: d3.sum(node.own_lines ?? [], ([line, size]) => (ids.has(line) ? size : 0)),
  })).filter(({ size }) => size);
  if (!rows.length) return null;
  const cell = ({ node }) => {
    const name = holderPathText(node);
    const label = nameElement({ scope: name.slice(0, -node.name.length), own: node.name, name });
    return linkButton(label, () => goTo({ view: "holders", holders: { at, zoom: `${node.id}` } }));
  };
  const columns = [
    { title: "holder", isText: true, isWide: true, cell },
    { key: "size", title: "holds", unit: humanBytes },
  ];
  const whose = lines.length > 1 ? "these lines'" : "this line's";
  return [
    heading(`Who holds ${whose} blocks ${HOLDER_MOMENTS[at]}`),
    element(
      "div",
      { class: "held-by" },
      tableOf(rows, columns, { sort: "-size", batch: HOLDERS_IN_PANEL }),
    ),
  ];
}
