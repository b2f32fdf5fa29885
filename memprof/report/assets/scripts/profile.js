// The figures of any rows of a profile, and what a flame graph's widths and colours mean in it.
"use strict";

const PROFILE_FACTS = [
  ...Object.entries(MEASURES).map(([key, { title, unit }]) => [key, title, unit]),
  ["mean_size", "mean size", humanBytes],
  ["mean_lifetime", "mean lifetime", humanTime],
  ["lifetime_access_density", "accesses/byte/s", humanCount],
  ["cold_size", "cold", humanBytes],
  ["contexts", "contexts", humanCount],
];

const quotient = (above, below) => (above === null || !below ? null : above / below);

class ProfileBook {
  name = "profile";
  view = "flame";

  constructor(stacks, data) {
    Object.assign(this, { stacks, data });
    const { hotness } = stacks.columns;
    const known = hotness.some((code) => code) ? ["cold", "notcold", "hot"] : [];
    const names = hotness.includes(0) ? [...known, "unknown"] : known;
    this.legend = names.map((name) => [
      name,
      name === "unknown" ? "hotness unknown" : HOTNESS_TITLES[name],
    ]);
    this.measures = Object.keys(MEASURES).filter((key) => stacks.total(key, stacks.rows) !== null);
  }

  weights(measure) {
    return this.stacks.columns[measure];
  }

  placeOf(row) {
    const { file, line } = this.stacks.describe(this.stacks.site(row));
    return { file, line };
  }

  /** The places whose source may be quoted, by side. */
  sourcesOf(row) {
    return [{ side: "new", ...this.placeOf(row) }];
  }

  /** By the names of `top --json`. What the profile lacks is null. */
  figures(rows) {
    const total = (name) => this.stacks.total(name, rows);
    const sums = Object.fromEntries(Object.keys(MEASURES).map((name) => [name, total(name)]));
    const density = total("total_lifetime_access_density");
    const [, cold] = this.#byHotness(rows, "total_size");
    return {
      ...sums,
      contexts: total("contexts"),
      mean_size: quotient(sums.total_size, sums.alloc_count),
      mean_lifetime: quotient(total("total_lifetime"), sums.alloc_count),
      accesses_per_byte: quotient(sums.total_access_count, sums.total_size),
      lifetime_access_density: quotient(quotient(density, sums.alloc_count), 100),
      cold_size: density === null ? null : cold,
    };
  }

  facts(rows) {
    const figures = this.figures(rows);
    const shown = PROFILE_FACTS.filter(([key]) => key !== "gained_size" || figures[key]);
    return shown.map(([key, title, unit]) => [
      title,
      orDash(unit, figures[key]),
      key,
      figures[key],
    ]);
  }

  /** Such as `1.5 KiB at the peak (3.0%)`. */
  amount(rows, measure) {
    const [value, share] = this.#share(rows, measure);
    return `${value} ${MEASURES[measure].title} (${share})`;
  }

  /** What a stack's entry in a list says. */
  brief(rows, measure) {
    const [hotness, { title, unit }] = [this.stacks.columns.hotness[rows[0]], MEASURES[measure]];
    const blocks = plural(this.stacks.total("alloc_count", rows), "block");
    const of = { total_size: ` in ${blocks}` }[measure] ?? ` ${title}`;
    const value = unit(this.stacks.total(measure, rows));
    return [value, hotness ? `${of}, ${HOTNESS_TITLES[HOTNESS[hotness]]}` : of];
  }

  /** What makes rows come first in a panel. */
  interest(rows, measure) {
    return this.stacks.total(measure, rows);
  }

  /** A frame leans to cold or to hot, whichever has more of its width, by that share. */
  painter(measure) {
    const [scale, grey] = [divergingColours(), themeColour("unknown")];
    return (node) => {
      const [unknown, cold, , hot] = this.#byHotness(node.rows, measure);
      return unknown === node.value ? grey : scale((cold > hot ? -cold : hot) / node.value);
    };
  }

  frameFacts({ rows, value }, measure) {
    const { unit } = MEASURES[measure];
    const share = (name) => [MEASURES[name].title, `${this.#share(rows, name).join(" (")})`];
    const part = (sum, code) =>
      sum && [HOTNESS_TITLES[HOTNESS[code]], `${unit(sum)}, ${percent(sum, value)} of its width`];
    return [
      ...this.measures.map(share),
      ...this.#byHotness(rows, measure).map(part).filter(Boolean),
    ];
  }

  #share(rows, measure) {
    const [part, whole] = [rows, this.stacks.rows].map((some) => this.stacks.total(measure, some));
    return [MEASURES[measure].unit(part), percent(part, whole)];
  }

  #byHotness(rows, measure) {
    const [weights, { hotness }] = [this.weights(measure), this.stacks.columns];
    const sums = HOTNESS.map(() => 0);
    for (let i = 0; i < rows.length; i++) sums[hotness[rows[i]]] += weights[rows[i]];
    return sums;
  }
}
