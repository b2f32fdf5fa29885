// A flame graph, with its root at the top.
"use strict";

const ROW_HEIGHT = 20;
const NARROWEST = 3; // pixels
const NARROWEST_LABEL = 28;

class FlameGraph {
  /** `colouring` gives the weights, colours and facts: see colouring.js. */
  constructor(section, stacks, colouring, actionsOf) {
    Object.assign(this, { section, stacks, colouring, actionsOf });
    this.area = section.querySelector(".flame");
    const on = (type, handle) =>
      this.area.addEventListener(type, (event) => {
        if (event.target !== this.area) handle(d3.select(event.target).datum(), event);
        else tooltip.hide();
      });
    on("click", (box) => box.node && changeState({ zoom: box.node.address }));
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

  show(state) {
    this.measure = state.width;
    const matches = this.#matchingFunctions(state.search);
    const key = JSON.stringify([
      state.direction,
      state.width,
      state.only,
      state.focus && state.search,
    ]);
    if (key !== this.key) this.root = this.#plant(state, matches);
    this.key = key;
    const zoomed = this.root.descend(state.zoom);

    const look = JSON.stringify([key, zoomed.address, this.area.clientWidth, themeColour("card")]);
    if (look !== this.look) this.#draw(zoomed);
    this.look = look;
    this.boxes.classed("match", (box) => matches.has(box.node?.id));
    showLegend(this.section, this.colouring.legend);
    this.#report(state, zoomed, matches);
  }

  #matchingFunctions(query) {
    const test = matcher(query);
    const functions = query ? Object.entries(this.stacks.functions) : [];
    return new Set(
      functions.filter(([, [name, short]]) => test(name) || test(short)).map(([id]) => +id),
    );
  }

  #plant(state, matches) {
    const { stacks, colouring } = this;
    let rows = colouring.rows(state);
    if (state.focus && state.search) rows = stacks.through(rows, (id) => matches.has(id));
    const tree = {
      stacks,
      weights: colouring.weights(state.width),
      bottomUp: state.direction === "up",
    };
    return new CallNode(tree, rows);
  }

  #layOut(zoomed) {
    const scale = d3.scaleLinear([0, zoomed.value], [0, this.area.clientWidth]);
    const whole = (node) => ({ node, depth: node.depth, x: 0, width: scale(zoomed.value) });
    const boxes = zoomed.value ? zoomed.lineage.map(whole) : [];
    for (let next = zoomed.depth; next < boxes.length; next++) {
      let { node, x } = boxes[next];
      if (!node) continue;
      const narrow = { depth: node.depth + 1, count: 0, value: 0 };
      for (const child of node.children) {
        const width = scale(child.value);
        if (width >= NARROWEST) {
          boxes.push({ node: child, depth: child.depth, x, width });
          x += width;
        } else {
          narrow.count++;
          narrow.value += child.value;
        }
      }
      if (scale(narrow.value) >= 1) boxes.push({ ...narrow, x, width: scale(narrow.value) });
    }
    return boxes;
  }

  #draw(zoomed) {
    const hadFocus = this.area.contains(document.activeElement);
    const boxes = this.#layOut(zoomed);
    const colour = this.colouring.painter(this.measure);
    this.area.replaceChildren();
    this.area.style.height = `${d3.max(boxes, (box) => box.depth + 1) * ROW_HEIGHT || 0}px`;
    this.boxes = d3
      .select(this.area)
      .selectAll("div")
      .data(boxes)
      .join("div")
      .attr("class", (box) => (!box.node ? "narrow" : box.depth < zoomed.depth ? "above" : null))
      .style("top", (box) => `${box.depth * ROW_HEIGHT}px`)
      .style("left", (box) => `${box.x}px`)
      .style("width", (box) => `${box.width}px`);
    this.frames = this.boxes
      .filter((box) => box.node)
      .attr("role", "treeitem")
      .attr("aria-level", (box) => box.depth + 1)
      .attr("aria-label", (box) => this.#names(box.node)[0])
      .attr("data-value", (box) => box.node.value)
      .attr("tabindex", (box) => (box.node === zoomed ? 0 : -1))
      .style("background", (box) => colour(box.node))
      .text((box) => (box.width >= NARROWEST_LABEL ? this.#names(box.node)[1] : ""));
    if (hadFocus) this.#focus(zoomed);
  }

  /** The full name, the short one, and where the function is. */
  #names(node) {
    return node.parent ? this.stacks.functions[node.id] : ["all", "all", ""];
  }

  #report(state, zoomed, matches) {
    const amount = (rows) => this.colouring.amount(rows, this.measure);
    let text = `${zoomed.parent ? "Zoomed to" : "In view:"} ${amount(zoomed.rows)}`;
    if (state.search) {
      const rows = this.stacks.through(this.root.rows, (id) => matches.has(id));
      text = `Stacks through ${plural(matches.size, "matching function")}: ${amount(rows)}`;
    }
    if (!this.root.value) text = "No stack to show.";
    this.section.querySelector(".matched").textContent = text;
    const reset = linkButton("Reset zoom", () => changeState({ zoom: "" }));
    const actions = zoomed.parent ? [...this.actionsOf(zoomed), reset] : [];
    this.section.querySelector(".actions").replaceChildren(...actions);
  }

  #explain({ node, count, value }) {
    if (node) {
      const [name, , home] = this.#names(node);
      tooltip.fill(name, home, this.colouring.facts(node, this.measure));
    } else {
      const share = [["width", percent(value, this.root.value)]];
      tooltip.fill(
        plural(count, "narrower frame"),
        "Zoom in, or search with “matches only”.",
        share,
      );
    }
  }

  #press({ node, depth }, event) {
    const level = this.frames
      .data()
      .filter((box) => box.depth === depth)
      .map((box) => box.node);
    const action = {
      ArrowUp: () => this.#focus(node.parent),
      ArrowDown: () =>
        this.#focus(this.frames.data().find((box) => box.node.parent === node)?.node),
      ArrowLeft: () => this.#focus(level[level.indexOf(node) - 1]),
      ArrowRight: () => this.#focus(level[level.indexOf(node) + 1]),
      Enter: () => changeState({ zoom: node.address }),
      Escape: () => changeState({ zoom: "" }),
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
