// The tables of sites and of changes.
"use strict";

const ROWS_AT_ONCE = 100;

const nameColumn = (open) => ({
  key: "function",
  title: "function",
  isText: true,
  cell: (row) => (row.is_other ? row.short : linkButton(row.short, () => open(row), row.function)),
});

const SOURCE_COLUMN = {
  key: "file",
  title: "source",
  isText: true,
  cell: (row) => {
    const text = row.file ? placeText(baseName(row.file), row.line) : row.module;
    return element("span", { class: "muted", title: row.file }, text);
  },
};

function siteColumns(total) {
  const share = (row) => [
    percent(row.total_size, total),
    element(
      "span",
      { class: "share" },
      element("i", { style: `width: ${(100 * row.total_size) / total || 0}%` }),
    ),
  ];
  return [
    nameColumn((row) => changeState({ site: String(row.group), only: "" })),
    SOURCE_COLUMN,
    { key: "total_size", title: "bytes", unit: humanBytes },
    { title: "share", cell: share },
    { key: "cumulative_size", title: "with callees", unit: humanBytes },
    { key: "alloc_count", title: "allocations", unit: humanCount },
    { key: "mean_size", title: "mean size", unit: humanBytes },
    { key: "mean_lifetime", title: "mean life", unit: humanTime },
    { key: "total_access_count", title: "accesses", unit: humanCount },
    { key: "accesses_per_byte", title: "per byte", unit: humanCount },
    { key: "cold_size", title: "cold", unit: humanBytes },
  ];
}

const CHANGE_COLUMNS = [
  nameColumn((row) => {
    changeState({ search: `"${row.function}"`, focus: "on", zoom: "" });
    document.querySelector("nav").scrollIntoView();
  }),
  SOURCE_COLUMN,
  { key: "status", title: "status", isText: true, unit: String },
  { key: "delta_total_size", title: "change", unit: signed(humanBytes) },
  { key: "relative_total_size", title: "%", unit: signedPercent },
  { key: "base_total_size", title: "base", unit: humanBytes },
  { key: "new_total_size", title: "new", unit: humanBytes },
  { key: "delta_alloc_count", title: "allocations", unit: signed(humanCount) },
];

class SortableTable {
  /** `rows` has a list for each grouping, in the order that `firstSort` names, if any does. */
  constructor(section, rows, columns, { firstSort = "", ifEmpty }) {
    Object.assign(this, {
      area: section.querySelector(".table"),
      rows,
      columns,
      firstSort,
      ifEmpty,
    });
  }

  show(state) {
    const look = JSON.stringify([state.by, state.filter, state.sort]);
    if (look === this.look) return;
    this.look = look;
    const all = this.rows[state.by];
    if (!all.length) return this.area.replaceChildren(muted(this.ifEmpty));

    const test = matcher(state.filter);
    const rows = all.filter((row) =>
      [row.function, row.name, row.file, row.module].some((text) => text && test(text)),
    );
    const sort = state.sort || this.firstSort;
    const columns = this.columns.filter(({ key }) => !key || key in all[0]);
    const sorted = columns.find(({ key }) => key === sort.replace(/^-/, ""));
    if (sorted) sortRows(rows, sorted.key, sort.startsWith("-"));

    const focused =
      this.area.contains(document.activeElement) && document.activeElement.dataset.key;
    const head = element(
      "tr",
      {},
      columns.map((column) => this.#heading(column, sort)),
    );
    const [body, foot] = [element("tbody"), element("p")];
    this.area.replaceChildren(element("table", {}, element("thead", {}, head), body), foot);
    this.#extend(body, foot, rows, columns);
    if (focused) this.area.querySelector(`button[data-key="${focused}"]`)?.focus();
  }

  #heading({ key, title, isText }, sort) {
    const order = sort === key ? "ascending" : sort === `-${key}` && "descending";
    const next = (order ? order === "ascending" : !isText) ? `-${key}` : key;
    const button = element(
      "button",
      { type: "button", "data-key": key, onclick: () => changeState({ sort: next }) },
      title,
    );
    return element(
      "th",
      { scope: "col", class: isText && "text", "aria-sort": order, "aria-label": title },
      key && button,
    );
  }

  #extend(body, foot, rows, columns) {
    const cell = (row, { key, unit, isText, cell: content }) =>
      element(
        "td",
        { class: isText && "text", "data-key": key, "data-value": row[key] },
        content ? content(row) : orDash(unit, row[key]),
      );
    for (const row of rows.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE)) {
      body.append(
        element(
          "tr",
          {},
          columns.map((column) => cell(row, column)),
        ),
      );
    }
    const shown = body.rows.length;
    const more = linkButton("Show more", () => {
      this.#extend(body, foot, rows, columns);
      body.rows[shown].querySelector("button")?.focus();
    });
    foot.replaceChildren(
      `${fixed(shown, 0)} of ${plural(rows.length, "row")}. `,
      shown < rows.length ? more : "",
    );
  }
}

/** Missing values go last either way, and so does the row that sums all others. */
function sortRows(rows, key, descending) {
  const compare = descending ? d3.descending : d3.ascending;
  const rank = (row) => (row.is_other ? 2 : +(row[key] === null));
  rows.sort(
    (a, b) =>
      rank(a) - rank(b) || compare(a[key], b[key]) || (key === "file" ? a.line - b.line : 0),
  );
}
