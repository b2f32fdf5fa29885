// The tables of sites and of changes. A row is a selection, and its figures are that selection's.
"use strict";

const CHANGES_AT_ONCE = 8; // the graph follows them

const siteColumn = (by, open) => ({
  key: "name",
  title: by === "line" ? "source line" : "function",
  isText: true,
  isWide: true,
  cell: (row) => siteElement(row, () => open(row)),
});

function siteRows(book, by, rows, measure) {
  return sitesOf(book, by, rows, measure).map((site) => ({
    ...site,
    ...book.figures(site.rows, measure),
    name: site.function.name,
  }));
}

function filtered(rows, query) {
  const test = matcher(query);
  return query.trim() ? rows.filter((row) => siteTexts(row).some(test)) : rows;
}

class SiteTable {
  #needsRows = changeDetector();
  #looksDifferent = changeDetector();

  constructor(section) {
    this.section = section;
  }

  show(state, book) {
    const { mode } = book.stacks;
    const { by, width, only, filter } = state;
    if (!this.#looksDifferent(state, mode)) return;
    if (this.#needsRows(by, width, only, mode)) this.#sum(book, state);
    const open = (row) => openPanel({ pick: allOf(onlyTerm(only), row.pick), width });
    const columns = [siteColumn(by, open), ...this.#figureColumns(book, state)];
    const isKnown = columns.some(({ key }) => key === state.sort.replace(/^-/, ""));
    const sort = isKnown ? state.sort : `-${width}`;
    // Rows that have none of the measure are listed only when they are looked for.
    const wantsAll = filter.trim() || sort.endsWith("cumulative");
    const rows = wantsAll ? this.rows : this.rows.filter((row) => row[width]);
    const ifEmpty = filter.trim() ? "No site matches the filter." : "No site has any.";
    showTable(this.section, filtered(rows, filter), columns, { sort, ifEmpty });
  }

  #sum(book, { by, width, only }) {
    const { stacks } = book;
    const chosen = selectRows(book, onlyTerm(only));
    this.rows = siteRows(book, by, chosen, width);
    if (by !== "function") return;
    const sums = stacks.cumulative(book.weights(width), chosen);
    const own = new Map(this.rows.map((row) => [row.id, row]));
    const nothing = book.figures([]);
    for (const called of stacks.functions.values()) {
      const { id, name, home, module, isLibrary } = called;
      if (own.has(id)) own.get(id).cumulative = sums[id];
      else if (sums[id] && !isLibrary) {
        const site = { function: called, functions: [called], place: { file: home || module } };
        this.rows.push({
          ...site,
          ...nothing,
          id,
          name,
          pick: term("calls", id),
          cumulative: sums[id],
        });
      }
    }
  }

  #figureColumns(book, { by, width }) {
    const { stacks } = book;
    const whole = stacks.total(width, stacks.rows);
    const measure = (key) => ({ key, ...MEASURES[key], isMinor: key !== width });
    const { unit } = MEASURES[width];
    const callees = {
      key: "cumulative",
      title: "with callees",
      unit: stacks.isPruned ? (value) => `≥ ${unit(value)}` : unit,
      hint: stacks.isPruned && "Without the stacks that were pruned",
    };
    const others = ["peak_size", "live_size", "total_size", "alloc_count"].filter(
      (key) => key !== width && stacks.columns[key],
    );
    const minor = [
      { title: "share", cell: (row) => shareCell(row[width], whole) },
      by === "function" && callees,
      ...others.map(measure),
      { key: "mean_size", title: "mean size", unit: humanBytes },
      { key: "mean_lifetime", title: "mean life", unit: humanTime },
      width !== "total_access_count" && measure("total_access_count"),
      { key: "accesses_per_byte", title: "per byte", unit: humanCount },
      { key: "cold_size", title: "cold", unit: humanBytes },
    ];
    return [measure(width), ...minor.filter(Boolean).map((each) => ({ ...each, isMinor: true }))];
  }
}

function changeColumns(book, measure) {
  const [unit, changeUnit] = book.units(measure);
  const counts = { key: "delta_alloc_count", title: "allocations", isMinor: true };
  return [
    { key: "status", title: "status", isText: true, isMinor: true, unit: String },
    { key: `delta_${measure}`, title: "change", unit: changeUnit },
    book.runs && { key: `relative_${measure}`, title: "%", unit: signedPercent },
    { key: `base_${measure}`, title: "base", unit, isMinor: true },
    { key: `new_${measure}`, title: "new", unit, isMinor: true },
    measure !== "alloc_count" && { ...counts, unit: book.units("alloc_count")[1] },
  ].filter(Boolean);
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
    if (this.#needsRows(by, width, mode)) {
      const rows = siteRows(book, by, book.stacks.rows, width);
      const sizeOf = (measure) => (row) => -Math.abs(row[`delta_${measure}`]);
      const changed = rows.filter((row) => row.status !== "same");
      this.rows = d3.sort(changed, sizeOf(width), sizeOf("alloc_count"), (row) => row.name);
    }
    const open = (row) => openPanel({ pick: row.pick, of: book.name, width });
    const columns = [siteColumn(by, open), ...changeColumns(book, width)];
    const ifEmpty = this.rows.length ? "No change matches the filter." : "Nothing changed.";
    const options = { sort, ifEmpty, batch: CHANGES_AT_ONCE };
    showTable(this.section, filtered(this.rows, filter), columns, options);
  }
}
