// The tree of holders: a graph to zoom, and under it a table to expand.
"use strict";

const HOLDER_LEVELS = 10; // drawn below the zoomed node
const OPEN_SHARE = 0.1; // a node starts expanded if it holds this much of the zoomed one
const LISTED_SHARE = 0.01; // beyond the first few, children under this share are summed in one row
const FEWEST_CHILDREN = 4;
const HOLDER_INDENT = 16; // pixels

const idsIn = (text) => new Set(text ? text.split(".").map(Number) : []);

/** Returns a list of ids, joined by dots, with one id added or removed. */
function withToggled(text, id) {
  const ids = idsIn(text);
  if (!ids.delete(id)) ids.add(id);
  return [...ids].join(".");
}

class HolderView {
  #looksDifferent = changeDetector();

  constructor(section) {
    Object.assign(this, { section, area: section.querySelector(".flame") });
    this.area.addEventListener("mousemove", (event) =>
      tooltip.moveTo(event.clientX, event.clientY),
    );
    this.area.addEventListener("mouseleave", () => tooltip.hide());
    section.addEventListener("keydown", (event) => {
      if (event.key === "Escape" && event.target.type !== "search") this.#zoom(this.root);
    });
  }

  show(state, book) {
    const room = this.area.clientWidth;
    if (!this.#looksDifferent(state, book.stacks.mode, room)) return;
    const root = holderTree(book, state.at);
    const zoomed = (state.zoom && root.byId.get(+state.zoom)) || root;
    Object.assign(this, { book, state, root, zoomed });
    this.rowsByLine = groupRows(book.stacks.rows, book.stacks.siteIds.line);
    this.#report();
    this.#draw(room);
    this.#list();
  }

  #zoom(node) {
    changeState({ holders: { zoom: node.parent ? String(node.id) : "" } });
  }

  #report() {
    const { root, zoomed, state } = this;
    const size = `${humanBytes(zoomed.held_size)} ${HOLDER_MOMENTS[state.at]}`;
    const share = percent(zoomed.held_size, root.held_size);
    const [, name] =
      (state.zoom && !zoomed.parent && this.book.data.holders.nodes[state.zoom]) || [];
    this.section.querySelector(".matched").textContent = zoomed.parent
      ? `${clipped(zoomed.name, 80)} holds ${size} (${share})`
      : `${name ? `${clipped(name, 80)} holds nothing then. ` : ""}All holders: ${size}`;
    const reset = zoomed.parent ? [linkButton("Reset zoom", () => this.#zoom(root))] : [];
    this.section.querySelector(".actions").replaceChildren(...reset);
  }

  #draw(room) {
    const { zoomed } = this;
    const boxes = holderPath(zoomed).map((node) => ({ node, x: 0, width: room }));
    for (let next = zoomed.depth; next < boxes.length; next++) {
      let { x } = boxes[next];
      for (const node of boxes[next].node.children) {
        const width = (room * node.held_size) / zoomed.held_size;
        if (width < NARROWEST || node.depth > zoomed.depth + HOLDER_LEVELS) break;
        boxes.push({ node, x, width });
        x += width;
      }
    }
    this.area.style.height = `${d3.max(boxes, ({ node }) => node.depth + 1) * ROW_HEIGHT}px`;
    this.area.replaceChildren(...boxes.map((box) => this.#box(box)));
  }

  #box({ node, x, width }) {
    const { scope, own } = holderLabel(node);
    const facts = [
      ["held", `${humanBytes(node.held_size)} (${percent(node.held_size, this.root.held_size)})`],
      ["own", humanBytes(node.own_size)],
    ];
    const colour = tintFor(node.parent && (scope || own));
    const attributes = {
      class: node.depth < this.zoomed.depth && "above",
      style: `top: ${node.depth * ROW_HEIGHT}px; left: ${x}px; width: ${width}px; background: ${colour}`,
      "data-name": node.name,
      onclick: (event) => isRepeatedClick(event) || this.#zoom(node),
      onmouseover: () => tooltip.fill(node.name, [node.type], facts),
    };
    return element(
      "div",
      attributes,
      width >= NARROWEST_LABEL && (node.name.length * LETTER_WIDTH < width ? node.name : own),
    );
  }

  /** Returns the nodes that match the filter, and the set of those that have a match below. */
  #matches() {
    const [test, found, above] = [matcher(this.state.filter), new Set(), new Set()];
    for (const node of this.state.filter.trim() ? this.root.byId.values() : []) {
      if (!test(node.name) && !test(node.type)) continue;
      found.add(node);
      for (const each of holderPath(node.parent)) above.add(each);
    }
    return [found, above];
  }

  /** Returns the rows that are not collapsed, depth first. */
  #visibleRows() {
    const { zoomed, state } = this;
    const [toggled, full] = [idsIn(state.toggled), idsIn(state.full)];
    const [found, aboveMatch] = this.#matches();
    const rows = [];
    const visit = (node, isFiltered) => {
      const isLarge = node.held_size >= OPEN_SHARE * zoomed.held_size;
      const startsOpen = state.filter.trim() ? aboveMatch.has(node) : isLarge;
      const isOpen = !node.parent || startsOpen !== toggled.has(node.id);
      if (node.parent) rows.push({ ...node, node, isOpen, isMatch: found.has(node) });
      if (!isOpen) return;
      const goesOn = isFiltered && !found.has(node);
      const children = node.children.filter(
        (child) => !goesOn || found.has(child) || aboveMatch.has(child),
      );
      const isListed = (child, rank) =>
        rank < FEWEST_CHILDREN || child.held_size >= LISTED_SHARE * zoomed.held_size;
      const wantsAll = goesOn || full.has(node.id) || children.length === FEWEST_CHILDREN + 1;
      const listed = wantsAll ? children : children.filter(isListed);
      for (const child of listed) visit(child, goesOn);
      const rest = children.slice(listed.length);
      const size = d3.sum(rest, (child) => child.held_size);
      if (rest.length)
        rows.push({
          node,
          more: rest.length,
          depth: node.depth + 1,
          held_size: size,
          own_size: 0,
          count: 0,
        });
    };
    visit(zoomed, Boolean(state.filter.trim()));
    return rows;
  }

  #list() {
    const area = this.section.querySelector(".table");
    const focused = area.contains(document.activeElement) && document.activeElement.dataset.control;
    const [rows, nodes] = [this.#visibleRows(), [...this.root.byId.values()]];
    const ifAny = (key, column) => nodes.some((node) => node[key]) && { key, ...column };
    const blankIfZero = (unit) => (value) => (value ? unit(value) : "");
    const columns = [
      { key: "name", title: "holder", isText: true, isWide: true, cell: (row) => this.#name(row) },
      { key: "held_size", title: "held", unit: humanBytes, hint: "With everything below it" },
      { title: "share", cell: (row) => percent(row.held_size, this.root.held_size) },
      { key: "own_size", title: "own", unit: blankIfZero(humanBytes), isMinor: true },
      ifAny("count", { title: "count", unit: blankIfZero(humanCount), isMinor: true }),
      ifAny("untouched_size", { title: "untouched", unit: humanBytes, isMinor: true }),
      { title: "main site", isText: true, isMinor: true, cell: (row) => this.#site(row) },
      ifAny("own_type", {
        title: "type of own blocks",
        isText: true,
        isMinor: true,
        cell: (row) => this.#type(row),
      }),
    ];
    const ifEmpty = this.state.filter.trim() ? "No holder matches the filter." : "Nothing is held.";
    const parts = tableOf(rows, columns.filter(Boolean), { batch: rows.length });
    area.replaceChildren(...(rows.length ? parts : [muted(ifEmpty)]));
    if (focused) area.querySelector(`[data-control="${focused}"]`)?.focus();
  }

  #name({ node, depth, more, isOpen, isMatch }) {
    const indent = (depth - Math.max(1, this.zoomed.depth)) * HOLDER_INDENT;
    const cell = (...parts) =>
      element(
        "div",
        {
          class: isMatch ? "holder match" : "holder",
          style: `padding-left: min(${indent}px, 50%)`,
        },
        parts,
      );
    const flip = (key) => () =>
      changeState({ holders: { [key]: withToggled(this.state[key], node.id) } }, "expand");
    const spacer = element("span", { class: "toggle" });
    if (more) return cell(spacer, linkButton(`${plural(more, "smaller holder")}…`, flip("full")));
    const toggle = element("button", {
      type: "button",
      class: "toggle",
      "aria-expanded": String(isOpen),
      "aria-label": `Expand ${node.name}`,
      "data-control": `toggle ${node.id}`,
      onclick: flip("toggled"),
    });
    const zoom = linkButton(
      nameElement(holderLabel(node)),
      (event) => isRepeatedClick(event) || this.#zoom(node),
    );
    zoom.dataset.control = `zoom ${node.id}`;
    const type = element("span", { class: "field-type minor", title: node.type }, node.type);
    return cell(node.children.length ? toggle : spacer, zoom, type);
  }

  #site({ main_line: [line, size] = [], held_size: held }) {
    const [rows, { book }] = [this.rowsByLine.get(line), this];
    if (!rows) return "";
    const site = siteOf(book, "line", rows, book.weights("total_size"));
    const text = site.place.line ? shortPlace(site.place) : clipped(site.function.own, 28);
    const width = this.state.at === "peak" ? "peak_size" : "live_size";
    const label = element("span", { title: site.function.name }, text);
    return [
      linkButton(label, () => openPanel({ pick: site.pick, width })),
      size < held && element("small", {}, ` ${percent(size, held)}`),
    ];
  }

  #type({ own_type: number }) {
    const type = this.book.data.types[number - 1];
    if (!type) return "";
    const label = element("span", { title: type.type }, clipped(type.own, 20));
    return linkButton(label, () => openPanel({ pick: term("type", number) }));
  }
}
