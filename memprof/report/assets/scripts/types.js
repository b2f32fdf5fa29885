// The table of types, and the panel's sections for one type.
"use strict";

const typeName = (type) => nameElement({ ...type, name: type.type });

// These are sums over blocks, so in a sampled profile they are estimates.
const TYPE_SUMS = ["peak_saving", "saving", "objects", "untouched_size", "total_size", "peak_size"];
const withMarks = ({ is_sampled: isSampled }, type) => ({
  ...type,
  marks: Object.fromEntries(isSampled ? TYPE_SUMS.map((key) => [key, ABOUT]) : []),
});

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
      .map((type, i) => ({ ...withMarks(data, type), pick: term("type", i + 1) }))
      .filter(({ type, scope, own }) => [type, scope + own, own].some(test));
    const cell = (row) =>
      element(
        "div",
        { class: "site" },
        linkButton(typeName(row), () => openPanel({ pick: row.pick })),
      );
    const shown = ({ scope, own, variant }) => `${scope}${own} ${variant}`;
    const columns = [
      { key: "type", title: "type", isText: true, isWide: true, cell, shown },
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

/** Returns the type if a selection is exactly its contexts. Field counts do not apply to a subset. */
function wholeType({ data }, pick) {
  const [[kind, id], ...others] = termsOf(pick);
  return kind === "type" && !others.length ? withMarks(data, data.types[id - 1]) : null;
}

const typeFacts = (type) =>
  TYPE_FIGURES.map(({ key, title, unit }) => [
    title,
    figureText(type, { key, unit }),
    key,
    type[key],
  ]);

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
    ? "This type belongs to a library, so no change is proposed."
    : "No better layout was found.";
  const unlisted = `The page leaves out the last ${plural(type.unlisted_fields, "field")}; memprof fields lists all.`;
  return [
    heading("Layout"),
    type.advice.length
      ? element(
          "ol",
          { class: "advice" },
          type.advice.map((text) => element("li", {}, text.replace(" -> ", " → "))),
        )
      : muted(unchanged),
    type.notes.map(muted),
    type.unlisted_fields && muted(unlisted),
    byteMaps(type),
    element("p", { class: "legend" }, legendEntries(legend)),
    data.histograms ? data.count_doubts.map(muted) : muted(whyNoHistograms(data)),
    heading("Fields"),
    type.fields.some((field) => field.is_capped) && muted(CAPPED_NOTE),
    element("div", { class: "table fields" }, tableOf(type.fields, FIELD_COLUMNS, { batch: 24 })),
  ];
}

const FIELD_COLUMNS = [
  { key: "offset", title: "offset", cell: offsetText },
  { key: "size", title: "size", cell: sizeText, isMinor: true },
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
  { key: "per_object", title: "accesses per object", cell: perObjectText },
  { key: "verdict", title: "verdict", isText: true, unit: String },
];
