// The table of sites. Each row is a selection, and shows that selection's figures.
"use strict";

const siteColumn = (by, open) => ({
  key: "name",
  title: by === "line" ? "source line" : "function",
  isText: true,
  isWide: true,
  cell: (row) => siteElement(row, () => open(row)),
  shown: ({ function: { short, variant }, place }) =>
    `${short} ${variant} ${baseName(place.file)} ${String(place.line).padStart(9, "0")}`,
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
    const { by, width, filter } = state;
    if (!this.#looksDifferent(state, mode)) return;
    if (this.#needsRows(by, width, chosenIn(state), mode)) this.#sum(book, state);
    const open = (row) => openPanel({ pick: allOf(chosenIn(state), row.pick), width });
    const columns = [siteColumn(by, open), ...this.#figureColumns(book, state)];
    const isKnown = columns.some(({ key }) => key === state.sort.replace(/^-/, ""));
    const sort = isKnown ? state.sort : `-${width}`;
    // A row whose measure is 0 is listed only with a filter, or when another column sorts.
    const sortKey = sort.replace(/^-/, "");
    const isListed = (row) => row[width] || (sortKey !== "name" && row[sortKey]);
    const rows = filter.trim() ? this.rows : this.rows.filter(isListed);
    const ifEmpty = filter.trim()
      ? "No site matches the filter."
      : "This measure is 0 for every site.";
    showTable(this.section, filtered(rows, filter), columns, { sort, ifEmpty });
  }

  #sum(book, state) {
    const { by, width } = state;
    const { stacks } = book;
    const chosen = selectRows(book, chosenIn(state));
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
    const mark = stacks.isPruned ? AT_LEAST : book.mark(width, stacks.rows);
    const callees = {
      key: "cumulative",
      title: "with callees",
      unit: (value) => mark + unit(value),
      hint: stacks.isPruned && "Without the stacks that were pruned",
    };
    const hasAny = (key) => !PARTIAL_MEASURES.includes(key) || stacks.total(key, stacks.rows);
    const others = [
      "peak_size",
      "live_size",
      ...PARTIAL_MEASURES,
      "total_size",
      "alloc_count",
    ].filter((key) => key !== width && stacks.columns[key] && hasAny(key));
    const hasAccesses = Boolean(stacks.columns.total_access_count);
    const minor = [
      { title: "share", cell: (row) => shareCell(row[width], whole) },
      by === "function" && callees,
      ...others.map(measure),
      { key: "mean_size", title: "mean size", unit: humanBytes },
      { key: "mean_lifetime", title: "mean life", unit: humanTime },
      hasAccesses && width !== "total_access_count" && measure("total_access_count"),
      hasAccesses && { key: "accesses_per_byte", title: "per byte", unit: humanCount },
      (hasAccesses || book.hasHotness) && { key: "cold_size", title: "cold", unit: humanBytes },
    ];
    return [measure(width), ...minor.filter(Boolean).map((each) => ({ ...each, isMinor: true }))];
  }
}
