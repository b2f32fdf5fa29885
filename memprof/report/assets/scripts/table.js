// A table that sorts, and shows its rows a batch at a time.
"use strict";

/**
 * A column has a `key` into its rows and a `title`, and either a `unit` or a `cell` function.
 * One that `isText` sorts upwards first, and one that `isMinor` is left out of a narrow window.
 * If its cell shows something other than the key's value, `shown(row)` gives the text to sort by.
 * A row's `marks` has the signs to put before its figures, by key.
 * `sort` is a key, after a minus if descending; without `onSort`, the headings are plain text.
 */
function tableOf(rows, columns, { sort = "", onSort, batch = 100 }) {
  const sorted = columns.find(({ key }) => key === sort.replace(/^-/, ""));
  const ordered = sorted ? sortedRows(rows, sorted, sort.startsWith("-")) : rows;
  const classOf = ({ isText, isMinor, isWide }) =>
    [isText && "text", isMinor && "minor", isWide && "wide"].filter(Boolean).join(" ") || null;

  function headingOf(column) {
    const { key, title, isText, hint } = column;
    const order = sort === key ? "ascending" : sort === `-${key}` && "descending";
    const next = (order ? order === "ascending" : !isText) ? `-${key}` : key;
    const button = { type: "button", "data-key": key, onclick: () => onSort(next) };
    return element(
      "th",
      { scope: "col", class: classOf(column), "aria-sort": order, title: hint },
      onSort && key ? element("button", button, title) : title,
    );
  }

  function rowOf(row) {
    const cell = (column) =>
      element(
        "td",
        { class: classOf(column), "data-key": column.key, "data-value": row[column.key] },
        column.cell ? column.cell(row) : figureText(row, column),
      );
    return element("tr", { "data-pick": row.pick }, columns.map(cell));
  }

  const body = element("tbody");
  const head = element("thead", {}, element("tr", {}, columns.map(headingOf)));
  return [element("table", {}, head, body), inBatches(body, ordered, rowOf, batch, "row")];
}

const figureText = (row, { key, unit }) =>
  orDash((value) => (row.marks?.[key] ?? "") + unit(value), row[key]);

/** Fills `list` with the first items, and returns a line that offers the next ones. */
function inBatches(list, items, elementOf, batch, noun) {
  const foot = element("p", { class: "foot" });
  function extend(count) {
    const shown = list.children.length;
    list.append(
      ...Array.from(items.slice(shown, shown + count), (item, i) => elementOf(item, shown + i)),
    );
    const more = linkButton("Show more", () => {
      const first = extend(Math.max(batch, 50));
      list.children[first].querySelector("button, summary")?.focus();
    });
    foot.hidden = list.children.length === items.length;
    foot.replaceChildren(
      `${fixed(list.children.length, 0)} of ${plural(items.length, noun)}. `,
      more,
    );
    return shown;
  }
  extend(batch);
  return foot;
}

/** Sorts by a column. Missing values go last in either direction. */
function sortedRows(rows, { key, isText, shown }, descending) {
  const compare = isText ? new Intl.Collator("en").compare : d3.ascending;
  const sign = descending ? -1 : 1;
  const pairs = rows.map((row) => [shown ? shown(row) : row[key], row]);
  pairs.sort(([a], [b]) => (a === null) - (b === null) || sign * compare(a, b) || 0);
  return pairs.map(([, row]) => row);
}

/** Puts a view's table in its place. A heading that had the focus gets it back. */
function showTable(section, rows, columns, { ifEmpty, ...options }) {
  const area = section.querySelector(".table");
  const focused = area.contains(document.activeElement) && document.activeElement.dataset.key;
  const onSort = (sort) => changeState({ [viewOf(section)]: { sort } });
  const parts = rows.length ? tableOf(rows, columns, { ...options, onSort }) : [muted(ifEmpty)];
  area.replaceChildren(...parts);
  if (focused) area.querySelector(`button[data-key="${focused}"]`)?.focus();
}

function shareCell(part, whole) {
  const bar = element("i", { style: `width: ${(100 * part) / whole || 0}%` });
  return [percent(part, whole), element("span", { class: "share" }, bar)];
}
