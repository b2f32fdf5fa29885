// The table of the sites that changed since the baseline.
"use strict";

const CHANGES_AT_ONCE = 8; // few, so that the graph below stays in sight

/** Returns the columns of one measure, and then the change of each of the `others`. */
function changeColumns(book, measure, others = ["alloc_count"]) {
  const [unit, changeUnit] = book.units(measure);
  const change = (name) => ({
    key: `delta_${name}`,
    title: `Δ ${MEASURES[name].title}`,
    unit: book.units(name)[1],
    isMinor: true,
  });
  return [
    { key: "status", title: "status", isText: true, isMinor: true, unit: String },
    { ...change(measure), unit: changeUnit, isMinor: false },
    book.runs && { key: `relative_${measure}`, title: "%", unit: signedPercent },
    { key: `base_${measure}`, title: "base", unit, isMinor: true },
    { key: `new_${measure}`, title: "new", unit, isMinor: true },
    ...others.filter((name) => name !== measure).map(change),
  ].filter(Boolean);
}

/**
 * Returns a function that gives a row's largest change in bytes, and the measure that it is in.
 * Each change counts as a share: allocated bytes of all that were allocated, and bytes that stay of
 * the peak. So a lost `free` outranks a larger change in short-lived blocks.
 */
function largestChange(book) {
  const totals = book.figures(book.stacks.rows);
  const most = (name) => d3.max(SIDES, (side) => totals[`${side}_${name}`]) ?? 0;
  const names = ["total_size", ...HELD_SIZES].filter((name) => book.measures.includes(name));
  const wholes = names.map((name) =>
    Math.max(most(name), name === "total_size" ? 0 : most("peak_size")),
  );
  return (row) =>
    d3.greatest(
      names.map((name, i) => ({ name, share: Math.abs(row[`delta_${name}`]) / (wholes[i] || 1) })),
      ({ share }) => share,
    );
}

class ChangeTable {
  #needsRows = changeDetector();
  #looksDifferent = changeDetector();

  constructor(section) {
    this.section = section;
  }

  show({ by, width, filter, sort }, book) {
    const { mode } = book.stacks;
    if (!this.#looksDifferent(by, width, filter, sort, mode)) return;
    if (this.#needsRows(by, width, mode)) this.rows = this.#changedRows(book, by, width);
    const open = (row) => {
      const measure = row[`delta_${width}`] ? width : row.largest.name;
      openPanel({ pick: row.pick, of: book.name, width: measure });
    };
    const others = book.measures.filter(
      (name) => !PARTIAL_MEASURES.includes(name) || this.rows.some((row) => row[`delta_${name}`]),
    );
    const columns = [siteColumn(by, open), ...changeColumns(book, width, others)];
    const ifEmpty = this.rows.length ? "No change matches the filter." : "Nothing changed.";
    const options = { sort, ifEmpty, batch: CHANGES_AT_ONCE };
    showTable(this.section, filtered(this.rows, filter), columns, options);
  }

  /** Ranks by every kind of change, until the reader chooses another measure. */
  #changedRows(book, by, width) {
    const largestOf = largestChange(book);
    const rows = siteRows(book, by, book.stacks.rows, width)
      .filter((row) => row.status !== "same")
      .map((row) => ({ ...row, largest: largestOf(row) }));
    const sizeOf = (measure) => (row) => -Math.abs(row[`delta_${measure}`]);
    const newLeak = (row) => -Math.max(0, row.delta_leaked_size ?? 0);
    const first = width === DEFAULT_STATE.diff.width ? newLeak : sizeOf(width);
    return d3.sort(
      rows,
      first,
      (row) => -row.largest.share,
      sizeOf("alloc_count"),
      (row) => row.name,
    );
  }
}
