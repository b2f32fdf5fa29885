// What a flame graph's widths and colours mean: hotness in a profile, and change in a diff.
"use strict";

/** From blue at -1 through neutral to orange at 1. A root makes small shares visible. */
function divergingColours() {
  const scale = d3.scaleSqrt([-1, 0, 1], ["cold", "notcold", "hot"].map(themeColour));
  return scale.interpolate(d3.interpolateLab);
}

class HotnessColouring {
  constructor(stacks) {
    this.stacks = stacks;
    const { hotness } = stacks.columns;
    const known = hotness.some((code) => code) ? ["cold", "notcold", "hot"] : [];
    const names = hotness.includes(0) ? [...known, "unknown"] : known;
    this.legend = names.map((name) => [
      name,
      name === "unknown" ? "hotness unknown" : HOTNESS_TITLES[name],
    ]);
  }

  rows(state) {
    return this.stacks.only(state.only);
  }

  weights(measure) {
    return this.stacks.columns[measure];
  }

  /** A frame leans to cold or to hot, whichever has more of its width, by that share. */
  painter(measure) {
    const [scale, grey] = [divergingColours(), themeColour("unknown")];
    return (node) => {
      const [unknown, cold, , hot] = this.#byHotness(node.rows, measure);
      return unknown === node.value ? grey : scale((cold > hot ? -cold : hot) / node.value);
    };
  }

  amount(rows, measure) {
    const text = this.#share(rows, measure);
    return measure === "total_size" ? text : `${text} of the ${MEASURES[measure].title}`;
  }

  facts(node, measure) {
    const measures = Object.keys(MEASURES).filter((name) => this.weights(name));
    const { title, unit } = MEASURES[measure];
    const parts = this.#byHotness(node.rows, measure).map((value, code) => [
      HOTNESS_TITLES[HOTNESS[code]],
      value,
    ]);
    return [
      ...measures.map((name) => [MEASURES[name].title, this.#share(node.rows, name)]),
      ...parts
        .filter(([, value]) => value)
        .map(([name, value]) => [
          name,
          `${unit(value)}, ${percent(value, node.value)} of its ${title}`,
        ]),
    ];
  }

  #share(rows, measure) {
    const [part, whole] = [rows, this.stacks.rows].map((some) =>
      this.stacks.sum(this.weights(measure), some),
    );
    return `${MEASURES[measure].unit(part)} (${percent(part, whole)})`;
  }

  #byHotness(rows, measure) {
    const [weights, { hotness }] = [this.weights(measure), this.stacks.columns];
    const sums = new Float64Array(HOTNESS.length);
    for (let i = 0; i < rows.length; i++) sums[hotness[rows[i]]] += weights[rows[i]];
    return Array.from(sums);
  }
}

class ChangeColouring {
  legend = [
    ["cold", "shrunk or gone"],
    ["notcold", "same"],
    ["hot", "grown or new"],
  ];

  constructor(stacks, runs) {
    Object.assign(this, { stacks, runs });
  }

  rows() {
    return this.stacks.rows;
  }

  weights(measure) {
    const { [`base_${measure}`]: before, [`new_${measure}`]: after } = this.stacks.columns;
    return Float64Array.from(
      before,
      (value, row) => value / this.runs[0] + after[row] / this.runs[1],
    );
  }

  painter(measure) {
    const scale = divergingColours();
    return (node) => {
      const [before, after] = this.#perRun(node.rows, measure);
      return scale((after - before) / Math.max(before, after));
    };
  }

  amount(rows, measure) {
    const [before, after] = this.#perRun(rows, measure);
    const { unit } = MEASURES[measure];
    const relative = before ? `, ${signedPercent((after - before) / before)}` : "";
    return `${unit(before)} → ${unit(after)} (${signed(unit)(after - before)}${relative})`;
  }

  facts(node) {
    return ["total_size", "alloc_count"].map((name) => [
      MEASURES[name].title,
      this.amount(node.rows, name),
    ]);
  }

  #perRun(rows, measure) {
    const total = (side) => this.stacks.sum(this.stacks.columns[`${side}_${measure}`], rows);
    return [total("base") / this.runs[0], total("new") / this.runs[1]];
  }
}
