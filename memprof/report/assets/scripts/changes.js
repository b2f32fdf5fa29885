// Computes the figures of any rows of a comparison: means per run, or shares if a side is an index.
"use strict";

const SIDES = ["base", "new"];
const LEAST_SHARE_CHANGE = 1e-12; // below this, two shares differ only by rounding
const HELD_SIZES = ["live_size", "peak_size", "mapped_size", "leaked_size"];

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

  /** Returns the sum of both builds, so that removed code has a width too. */
  weights(measure) {
    const [before, after] = SIDES.map((side) => this.stacks.columns[`${side}_${measure}`]);
    const [base, now] = this.#divisors[measure];
    return (this.#weights[measure] ??= Float64Array.from(
      before,
      (value, row) => value / base + after[row] / now,
    ));
  }

  /** Returns the place in the new build, or else in the baseline. */
  placeOf(row) {
    return this.sourcesOf(row)[0];
  }

  sourcesOf(row) {
    return ["new", "base"].flatMap((side) => {
      const place = this.data.changes.lines[side][this.stacks.siteIds.line[row]];
      return place ? { side, file: place[0], line: place[1] } : [];
    });
  }

  /** Returns the functions that format a side's figure, and a change of it. */
  units(measure) {
    const mark = this.data.changes.is_sampled && !NEVER_SAMPLED.includes(measure) ? ABOUT : "";
    const marked = (unit) => (value) => mark + unit(value);
    if (this.runs) return [MEASURES[measure].unit, signed(MEASURES[measure].unit)].map(marked);
    return [(share) => percent(share, 1), (change) => signedPercent(change).replace("%", " pt")];
  }

  /** Returns the figures by their names in `diff --json`. */
  figures(rows, measure = "total_size") {
    const figures = {};
    for (const name of this.measures)
      for (const [prefix, value] of Object.entries(this.#compare(rows, name)))
        figures[`${prefix}_${name}`] = value;
    const [was, is] = SIDES.map((side) => this.stacks.total(`${side}_contexts`, rows));
    const deciding = [measure, "total_size", "alloc_count", ...HELD_SIZES];
    const change = deciding.map((name) => figures[`delta_${name}`]).find(Boolean);
    const trend = change ? (change > 0 ? "grown" : "shrunk") : "same";
    return { ...figures, status: was ? (is ? trend : "gone") : "new" };
  }

  facts(rows) {
    const isPresent = (name) =>
      !PARTIAL_MEASURES.includes(name) || this.stacks.sum(this.weights(name), rows);
    return this.measures
      .filter(isPresent)
      .map((name) => [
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

  /** Returns the value by which the panel ranks rows. */
  interest(rows, measure) {
    return Math.abs(this.#compare(rows, measure).delta);
  }

  painter(measure) {
    const scale = divergingColours();
    return (node) => {
      const { base, new: now, delta } = this.#compare(node.rows, measure);
      return scale(delta / Math.max(base, now) || 0);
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
