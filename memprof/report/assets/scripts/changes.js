// The figures of any rows of a comparison: means per run, or shares where runs are not counted.
"use strict";

const SIDES = ["base", "new"];
const LEAST_SHARE_CHANGE = 1e-12; // below this, two shares differ only by rounding

class ChangeBook {
  name = "diff";
  view = "diff";
  legend = [
    ["cold", "shrunk or gone"],
    ["notcold", "same"],
    ["hot", "grown or new"],
  ];
  #weights = {};
  #divisors = {};

  constructor(stacks, data) {
    Object.assign(this, { stacks, data, runs: data.changes.runs });
    this.measures = Object.keys(MEASURES).filter((name) => stacks.columns[`new_${name}`]);
    for (const name of this.measures) {
      const whole = (side) => stacks.total(`${side}_${name}`, stacks.rows) || 1;
      this.#divisors[name] = this.runs ?? SIDES.map(whole);
    }
  }

  /** Both builds together, so that what is gone shows too. */
  weights(measure) {
    const [before, after] = SIDES.map((side) => this.stacks.columns[`${side}_${measure}`]);
    const [base, now] = this.#divisors[measure];
    return (this.#weights[measure] ??= Float64Array.from(
      before,
      (value, row) => value / base + after[row] / now,
    ));
  }

  /** In the new build, if it is there. */
  placeOf(row) {
    return this.sourcesOf(row)[0];
  }

  sourcesOf(row) {
    return ["new", "base"].flatMap((side) => {
      const place = this.data.changes.lines[side][this.stacks.siteIds.line[row]];
      return place ? { side, file: place[0], line: place[1] } : [];
    });
  }

  /** How a side's figure is written, and how a change of it is. */
  units(measure) {
    if (this.runs) return [MEASURES[measure].unit, signed(MEASURES[measure].unit)];
    return [(share) => percent(share, 1), (change) => signedPercent(change).replace("%", " pt")];
  }

  /** By the names of `diff --json`. */
  figures(rows, measure = "total_size") {
    const figures = {};
    for (const name of this.measures)
      for (const [prefix, value] of Object.entries(this.#compare(rows, name)))
        figures[`${prefix}_${name}`] = value;
    const [was, is] = SIDES.map((side) => this.stacks.total(`${side}_contexts`, rows));
    const deciding = [measure, "total_size", "alloc_count", "live_size", "peak_size"];
    const change = deciding.map((name) => figures[`delta_${name}`]).find(Boolean);
    const trend = change ? (change > 0 ? "grown" : "shrunk") : "same";
    return { ...figures, status: was ? (is ? trend : "gone") : "new" };
  }

  facts(rows) {
    return this.measures.map((name) => [
      MEASURES[name].title,
      this.amount(rows, name),
      `delta_${name}`,
      this.#compare(rows, name).delta,
    ]);
  }

  amount(rows, measure) {
    const { base, new: now, delta, relative } = this.#compare(rows, measure);
    const [unit, changeUnit] = this.units(measure);
    const change = changeUnit(delta) + (base && this.runs ? `, ${signedPercent(relative)}` : "");
    return `${unit(base)} → ${unit(now)} (${change})`;
  }

  brief(rows, measure) {
    return [this.amount(rows, measure), ""];
  }

  /** What makes rows come first in a panel. */
  interest(rows, measure) {
    return Math.abs(this.#compare(rows, measure).delta);
  }

  painter(measure) {
    const scale = divergingColours();
    return (node) => {
      const { base, new: now, delta } = this.#compare(node.rows, measure);
      return scale(delta / Math.max(base, now));
    };
  }

  frameFacts({ rows }) {
    return this.facts(rows);
  }

  #compare(rows, measure) {
    const [before, after] = SIDES.map((side) => this.stacks.total(`${side}_${measure}`, rows));
    const [base, now] = this.#divisors[measure];
    const exact = (after * base - before * now) / (base * now);
    const delta = Math.abs(exact) < LEAST_SHARE_CHANGE ? 0 : exact;
    return {
      base: before / base,
      new: after / now,
      delta,
      relative: quotient(delta, before / base),
    };
  }
}
