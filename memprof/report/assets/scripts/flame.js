// A flame graph, with its root at the top.
"use strict";

const ROW_HEIGHT = 20;
const NARROWEST = 3; // pixels
const NARROWEST_LABEL = 28;
const LETTER_WIDTH = 6.4;
const NO_MATCH = "No function in this graph matches. Allocators and hidden frames are not in it.";
const ROOT_NAME = { name: "all", short: "all", own: "all", home: "" };

class FlameGraph {
  #needsTree = changeDetector();
  #looksDifferent = changeDetector();

  constructor(section) {
    Object.assign(this, { section, view: viewOf(section), area: section.querySelector(".flame") });
    const on = (type, handle) =>
      this.area.addEventListener(type, (event) => {
        if (event.target !== this.area) handle(d3.select(event.target).datum(), event);
        else tooltip.hide();
      });
    on("click", (box, event) => isRepeatedClick(event) || this.#click(box));
    on("keydown", (box, event) => this.#press(box, event));
    on("mouseover", (box) => this.#explain(box));
    on("mousemove", (_, event) => tooltip.moveTo(event.clientX, event.clientY));
    on("focusin", (box, { target }) => {
      if (!target.matches(":focus-visible")) return;
      const { left, bottom } = target.getBoundingClientRect();
      this.#explain(box);
      tooltip.moveTo(left, bottom - 8);
    });
    for (const type of ["mouseleave", "focusout"])
      this.area.addEventListener(type, () => tooltip.hide());
  }

  /** `book` gives the weights, colours and facts: see profile.js and changes.js. */
  show(state, book) {
    const { mode } = book.stacks;
    const { direction, width, search, focus } = state;
    const query = search.trim();
    const pick = allOf(chosenIn(state), state.pick, focus && query && term("match", query));
    const bottomUp = direction === "up";
    Object.assign(this, { book, state, pick });
    if (this.#needsTree(mode, pick, direction, width)) {
      const tree = { stacks: book.stacks, weights: book.weights(width), bottomUp };
      this.root = new CallNode(tree, selectRows(book, pick));
    }
    const zoomed = this.root.descend(state.zoom);
    const room = this.area.clientWidth;
    if (!this.#looksDifferent(state, mode, room, themeColour("card"))) return;

    this.matches = book.stacks.matching(query);
    this.matchDepths = this.matches.size ? book.stacks.deepest(this.matches, bottomUp) : null;
    this.#draw(zoomed, room);
    showLegend(this.section, book.legend);
    this.#report(zoomed, query);
    this.#showPick();
  }

  #change(values) {
    changeState({ [this.view]: values });
  }

  #layOut(zoomed, room) {
    const scale = d3.scaleLinear([0, zoomed.value || 1], [0, room]);
    const whole = (node) => ({ node, depth: node.depth, x: 0, width: room });
    const boxes = zoomed.value || zoomed.parent ? zoomed.lineage.map(whole) : [];
    const marks = [];
    for (let next = zoomed.depth; next < boxes.length; next++) {
      const { node } = boxes[next];
      if (!node) continue;
      let { x } = boxes[next];
      const depth = node.depth + 1;
      const wide = node.children.filter((child) => scale(child.value) >= NARROWEST);
      for (const child of wide) {
        boxes.push({ node: child, depth, x, width: scale(child.value) });
        x += scale(child.value);
      }
      const narrow = node.children.slice(wide.length).filter((child) => child.value);
      const width = scale(d3.sum(narrow, (child) => child.value));
      if (width >= 1) boxes.push({ narrow, depth, x, width });
      const hiding = narrow.filter((child) => this.#matchingRows(child).length);
      if (!hiding.length) continue;
      const sums = hiding.map((child) =>
        child.tree.stacks.sum(child.tree.weights, this.#matchingRows(child)),
      );
      const marked = Math.max(NARROWEST, scale(d3.sum(sums)));
      marks.push({
        narrow: hiding,
        isMark: true,
        depth,
        x: Math.min(x, room - marked),
        width: marked,
      });
    }
    return [...boxes, ...marks];
  }

  /** Returns the rows in which this node, or one below it, matches the search. */
  #matchingRows({ rows, depth }) {
    return this.matchDepths ? rows.filter((row) => this.matchDepths[row] >= depth) : [];
  }

  #draw(zoomed, room) {
    const hadFocus = this.area.contains(document.activeElement);
    const boxes = this.#layOut(zoomed, room);
    const colour = this.book.painter(this.state.width);
    this.area.replaceChildren();
    this.area.style.height = `${d3.max(boxes, (box) => box.depth + 1) * ROW_HEIGHT || 0}px`;
    this.frames = d3
      .select(this.area)
      .selectAll("div")
      .data(boxes)
      .join("div")
      .attr("class", (box) => (!box.node ? "narrow" : box.depth < zoomed.depth ? "above" : null))
      .classed("match", (box) => box.isMark || this.matches.has(box.node?.id))
      .style("top", (box) => `${box.depth * ROW_HEIGHT}px`)
      .style("left", (box) => `${box.x}px`)
      .style("width", (box) => `${box.width}px`)
      .filter((box) => box.node)
      .attr("role", "treeitem")
      .attr("aria-level", (box) => box.depth + 1)
      .attr("aria-label", (box) => this.#function(box.node).short)
      .attr("data-value", (box) => box.node.value)
      .attr("tabindex", (box) => (box.node === zoomed ? 0 : -1))
      .style("background", (box) => colour(box.node))
      .text((box) => this.#label(box));
    if (hadFocus) this.#focus(zoomed);
  }

  #function(node) {
    return node.parent ? this.book.stacks.functions.get(node.id) : ROOT_NAME;
  }

  /** Returns a frame's text, with its scope if that fits. */
  #label({ node, width }) {
    const { short, own, variant, isLibrary } = this.#function(node);
    if (width < NARROWEST_LABEL) return "";
    const end = variant && !isLibrary ? ` [${variant}]` : "";
    if ((short + end).length * LETTER_WIDTH < width) return short + end;
    return (end ? own.replace(/(.)[<(].*/, "$1") : own) + end;
  }

  #report(zoomed, query) {
    const { book, state, pick } = this;
    const amount = (rows) => book.amount(rows, state.width);
    const open = (text, some) =>
      linkButton(text, () => openPanel({ pick: some, of: book.name, width: state.width }));
    const inView = allOf(pick, zoomed.parent && term(state.direction, zoomed.address));
    let text = `${zoomed.parent ? "Zoomed to" : "In view:"} ${amount(zoomed.rows)}`;
    const actions = zoomed.value ? [open("Open what is in view", inView || "all")] : [];
    if (query) {
      const rows = zoomed.rows.filter((row) => this.matchDepths?.[row]);
      const functions = plural(this.matches.size, "matching function");
      text = `Stacks${zoomed.parent ? " in this zoom" : ""} through ${functions}: ${amount(rows)}`;
      if (!this.matches.size) text = NO_MATCH;
      if (rows.length)
        actions.unshift(open("Open the matches", allOf(inView, term("match", query))));
    }
    if (zoomed.parent) actions.push(this.#clearing("Reset zoom", { zoom: "" }));
    this.section.querySelector(".matched").textContent =
      this.root.value || zoomed.parent ? text : "No stack to show.";
    this.section.querySelector(".actions").replaceChildren(...actions);
  }

  /** Returns a button that applies `values`. It disappears then, so it moves the focus to the graph. */
  #clearing(text, values) {
    return linkButton(text, (event) => {
      this.#change(values);
      this.area.querySelector('[tabindex="0"]')?.focus({ preventScroll: true });
      if (event.detail) tooltip.hide();
    });
  }

  #showPick() {
    const { book, state } = this;
    const chip = this.section.querySelector(".picked");
    chip.hidden = !state.pick;
    if (!state.pick) return;
    const rows = selectRows(book, state.pick);
    const words = rows.length ? describeTerms(book, state.pick, rows).join(" · ") : "nothing";
    chip.replaceChildren(`Only: ${words} `, this.#clearing("Show all", { pick: "", zoom: "" }));
  }

  #explain({ node, narrow, isMark }) {
    if (node) {
      const { own, scope, variant, home, module } = this.#function(node);
      return tooltip.fill(
        own,
        [scope, variant, home || module],
        this.book.frameFacts(node, this.state.width),
      );
    }
    const rows = narrow.flatMap((child) => [...(isMark ? this.#matchingRows(child) : child.rows)]);
    tooltip.fill(
      isMark ? "Matches in frames too narrow to draw" : plural(narrow.length, "narrower frame"),
      [`Click to zoom to the ${narrow.length > 1 ? "widest" : "frame"}.`],
      [["stacks", this.book.amount(rows, this.state.width)]],
    );
  }

  #click({ node, narrow }) {
    this.#change({ zoom: (node ?? narrow[0]).address });
  }

  #press({ node, depth }, event) {
    const boxes = this.frames.data();
    const level = boxes.filter((box) => box.depth === depth).map((box) => box.node);
    const action = {
      ArrowUp: () => this.#focus(node.parent),
      ArrowDown: () => this.#focus(boxes.find((box) => box.node.parent === node)?.node),
      ArrowLeft: () => this.#focus(level[level.indexOf(node) - 1]),
      ArrowRight: () => this.#focus(level[level.indexOf(node) + 1]),
      Enter: () => this.#change({ zoom: node.address }),
      Escape: () => this.#change({ zoom: "" }),
    }[event.key];
    if (!action || event.altKey || event.metaKey) return;
    event.preventDefault();
    action();
  }

  #focus(node) {
    const target = this.frames.filter((box) => box.node === node).node();
    if (!target) return;
    this.area.querySelector('[tabindex="0"]').tabIndex = -1;
    target.tabIndex = 0;
    target.focus();
  }
}
