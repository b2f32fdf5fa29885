// Computes the figures of any rows of a profile, and the colours of its flame graph.
"use strict";

const PROFILE_FACTS = [
  ...Object.entries(MEASURES).map(([key, { title, unit }]) => [key, title, unit]),
  ["dragged_size", "leaked through these", humanBytes],
  ["mean_size", "mean size", humanBytes],
  ["mean_lifetime", "mean lifetime", humanTime],
  ["lifetime_access_density", "accesses/byte/s", humanCount],
  ["cold_size", "cold", humanBytes],
  ["contexts", "contexts", humanCount],
];

// Most sites have none of these, so they are listed only where they are not 0.
const RARE_FACTS = ["gained_size", "dragged_size", ...PARTIAL_MEASURES];
const ACCESS_FIGURES = ["total_access_count", "accesses_per_byte", "lifetime_access_density"];
const NEVER_SAMPLED = ["contexts", "mapped_size"];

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
    this.hasHotness = known.length > 0;
    if (!this.hasHotness) this.legend = [[null, "hotness unknown; coloured by source file"]];
    this.measures = Object.keys(MEASURES).filter((key) => stacks.total(key, stacks.rows) !== null);
  }

  weights(measure) {
    return this.stacks.columns[measure];
  }

  placeOf(row) {
    const { file, line } = this.stacks.describe(this.stacks.site(row));
    return { file, line };
  }

  /** Returns the places whose source may be quoted, by side. */
  sourcesOf(row) {
    return [{ side: "new", ...this.placeOf(row) }];
  }

  /** Returns the sign to put before a figure of these rows that is an estimate or a lower bound. */
  mark(key, rows) {
    if (this.data?.is_sampled && !NEVER_SAMPLED.includes(key)) return ABOUT;
    const flag = ACCESS_FIGURES.includes(key) ? "capped" : `lacks.${key}`;
    return this.stacks.flagged(flag, rows) ? AT_LEAST : "";
  }

  /** Returns the figures by their names in `top --json`. One that was not recorded is null. */
  figures(rows) {
    const total = (name) => this.stacks.total(name, rows);
    const sums = Object.fromEntries(Object.keys(MEASURES).map((name) => [name, total(name)]));
    const density = total("total_lifetime_access_density");
    const [, cold] = this.#byHotness(rows, "total_size");
    const figures = {
      ...sums,
      dragged_size: total("dragged_size"),
      contexts: total("contexts"),
      mean_size: quotient(sums.total_size, sums.alloc_count),
      mean_lifetime: quotient(total("total_lifetime"), sums.alloc_count),
      accesses_per_byte: quotient(sums.total_access_count, sums.total_size),
      lifetime_access_density: quotient(quotient(density, sums.alloc_count), 100),
      cold_size: density === null ? null : cold,
    };
    const marks = Object.keys(figures).map((key) => [key, this.mark(key, rows)]);
    return { ...figures, marks: Object.fromEntries(marks) };
  }

  facts(rows) {
    const figures = this.figures(rows);
    const isShown = ([key]) => key !== "then_size" && (figures[key] || !RARE_FACTS.includes(key));
    const shown = PROFILE_FACTS.filter(isShown);
    return shown.map(([key, title, unit]) => [
      title,
      figureText(figures, { key, unit }),
      key,
      figures[key],
    ]);
  }

  /** Returns a text such as `1.5 KiB at the peak (3.0%)`. */
  amount(rows, measure) {
    const [value, share] = this.#share(rows, measure);
    return `${value} ${MEASURES[measure].title} (${share})`;
  }

  /** Returns the figure and the words for a stack in a list. */
  brief(rows, measure) {
    const [hotness, { title }] = [this.stacks.columns.hotness[rows[0]], MEASURES[measure]];
    const blocks = plural(this.stacks.total("alloc_count", rows), "block");
    const of = { total_size: ` in ${blocks}` }[measure] ?? ` ${title}`;
    const [value] = this.#share(rows, measure);
    return [value, hotness ? `${of}, ${HOTNESS_TITLES[HOTNESS[hotness]]}` : of];
  }

  /** Returns the value by which the panel ranks rows. */
  interest(rows, measure) {
    return this.stacks.total(measure, rows);
  }

  /** Returns a function that colours a frame by the share of its width that is cold or hot. */
  painter(measure) {
    if (!this.hasHotness) return this.#filePainter();
    const [scale, grey] = [divergingColours(), themeColour("unknown")];
    return (node) => {
      const [unknown, cold, , hot] = this.#byHotness(node.rows, measure);
      return unknown === node.value || !node.value
        ? grey
        : scale((cold > hot ? -cold : hot) / node.value);
    };
  }

  frameFacts({ rows, value }, measure) {
    const { unit } = MEASURES[measure];
    const share = (name) => [MEASURES[name].title, `${this.#share(rows, name).join(" (")})`];
    const isWorthListing = (name) => !RARE_FACTS.includes(name) || this.stacks.total(name, rows);
    const part = (sum, code) =>
      sum && [HOTNESS_TITLES[HOTNESS[code]], `${unit(sum)}, ${percent(sum, value)} of its width`];
    return [
      ...this.measures.filter(isWorthListing).map(share),
      ...this.#byHotness(rows, measure).map(part).filter(Boolean),
    ];
  }

  #filePainter() {
    return ({ id }) => {
      const { home = "", isLibrary } = this.stacks.functions.get(id) ?? {};
      return tintFor(!isLibrary && baseName(home));
    };
  }

  #share(rows, measure) {
    const [part, whole] = [rows, this.stacks.rows].map((some) => this.stacks.total(measure, some));
    const text = orDash((value) => this.mark(measure, rows) + MEASURES[measure].unit(value), part);
    return [text, part === null ? "unknown" : percent(part, whole)];
  }

  #byHotness(rows, measure) {
    const [weights, { hotness }] = [this.weights(measure), this.stacks.columns];
    const sums = HOTNESS.map(() => 0);
    for (let i = 0; i < rows.length; i++) sums[hotness[rows[i]]] += weights[rows[i]];
    return sums;
  }
}
