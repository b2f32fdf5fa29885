// The table of types, and what the panel says of one.
"use strict";

const exactBytes = (size) => `${fixed(size, 0)} B`;
const typeName = ({ scope, own, type }) => nameElement({ scope, own, name: type });

const TYPE_FIGURES = [
  { key: "peak_saving", title: "saving at peak", unit: humanBytes },
  { key: "saving", title: "saving in all", unit: humanBytes, isMinor: true },
  { key: "size", title: "size", unit: exactBytes, isMinor: true },
  { key: "proposed_size", title: "proposed", unit: exactBytes, isMinor: true },
  { key: "padding", title: "padding", unit: exactBytes, isMinor: true },
  { key: "objects", title: "objects", unit: humanCount, isMinor: true },
  { key: "untouched_size", title: "untouched", unit: humanBytes, isMinor: true },
];

class TypeTable {
  #looksDifferent = changeDetector();

  constructor(section) {
    this.section = section;
  }

  show({ filter, sort }, { data }) {
    if (!this.#looksDifferent(filter, sort)) return;
    const test = matcher(filter);
    const rows = data.types
      .map((type, i) => ({ ...type, pick: term("type", i + 1) }))
      .filter(({ type, scope, own }) => [type, scope + own, own].some(test));
    const cell = (row) =>
      element(
        "div",
        { class: "site" },
        linkButton(typeName(row), () => openPanel({ pick: row.pick })),
      );
    const columns = [
      { key: "type", title: "type", isText: true, isWide: true, cell },
      ...TYPE_FIGURES,
      { key: "total_size", ...MEASURES.total_size },
      { key: "peak_size", ...MEASURES.peak_size, isMinor: true },
      { key: "evidence", title: "known by", isText: true, isMinor: true, unit: String },
    ];
    const ifEmpty = data.types.length ? "No type matches the filter." : "No allocation has a type.";
    const hasPeak = data.types.some((type) => type.peak_saving !== null);
    const bySaving = hasPeak ? "-peak_saving" : "-saving";
    showTable(this.section, rows, columns, { sort: sort || bySaving, ifEmpty });
  }
}

/** The type that a selection is all of, if there is one. Its fields' counts are of no lesser set. */
function wholeType({ data }, pick) {
  const [[kind, id], ...others] = termsOf(pick);
  return kind === "type" && !others.length ? data.types[id - 1] : null;
}

const typeFacts = (type) =>
  TYPE_FIGURES.map(({ key, title, unit }) => [title, orDash(unit, type[key]), key, type[key]]);

function layoutSection({ data }, type) {
  if (!type.fields.length) return [heading("Layout"), muted("This type has no fields.")];
  const isCounted = type.fields.some(({ verdict }) => verdict && verdict !== "unknown");
  const colours = isCounted
    ? [
        ["cold", "untouched"],
        ["notcold", "seldom used"],
        ["hot", "most used"],
      ]
    : [];
  const legend = [...colours, ["unknown", "use unknown"], ["hatching", "padding"]];
  const unchanged = type.is_library
    ? "It is a library's type, so its layout stays."
    : "No better layout was found.";
  const isCut = type.size > data.mapped_bytes || type.unmapped_fields;
  return [
    heading("Layout"),
    byteMaps(type, data.mapped_bytes),
    element("p", { class: "legend" }, legendEntries(legend)),
    isCut && muted("Only the start of this type is drawn; memprof fields lists all of it."),
    data.histograms ? data.count_doubts.map(muted) : muted(NO_HISTOGRAMS),
    type.advice.length
      ? element(
          "ol",
          { class: "advice" },
          type.advice.map((text) => element("li", {}, text.replace(" -> ", " → "))),
        )
      : muted(unchanged),
    type.notes.map(muted),
    heading("Fields"),
    element("div", { class: "table fields" }, tableOf(type.fields, FIELD_COLUMNS, { batch: 24 })),
  ];
}

const FIELD_COLUMNS = [
  { key: "offset", title: "offset", unit: String },
  { key: "size", title: "size", unit: String, isMinor: true },
  {
    key: "path",
    title: "field",
    isText: true,
    isWide: true,
    cell: ({ path, field_type: type }) =>
      element(
        "div",
        { class: "site" },
        nameElement({ own: path, name: path }),
        element("span", { class: "field-type minor", title: type }, type),
      ),
  },
  { key: "per_object", title: "per object", unit: humanCount },
  { key: "verdict", title: "verdict", isText: true, unit: String },
];
