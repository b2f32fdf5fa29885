// Draws a type's bytes, one cache line in each row.
"use strict";

const CACHE_LINE = 64;
const COUNTED_CELL = 8; // bytes that share one access counter

/** Where a field starts and ends, in bytes. For a bit field these can be fractions. */
const startOf = (field) => field.offset + field.bit_offset / 8;
const endOf = (field) => startOf(field) + (field.bit_size / 8 || field.size);

const offsetText = ({ offset, bit_offset: bit, bit_size: bits }) =>
  bits ? `${offset}, bit ${bit}` : String(offset);
const sizeText = ({ size, bit_size: bits }) => (bits ? plural(bits, "bit") : `${size} B`);
const perObjectText = (field) =>
  (field.is_capped ? AT_LEAST : "") + orDash(humanCount, field.per_object);

/** Accesses per object to each cell of a field, so that size alone makes no field look hot. */
const heatOf = (field) => field.per_object / Math.ceil(field.size / COUNTED_CELL || 1);

/** Returns a function that gives a field's colour by its path. */
function fieldPainter(fields) {
  const counted = fields.filter(({ verdict }) => verdict && verdict !== "unknown");
  const byPath = new Map(counted.map((field) => [field.path, field]));
  const heat = d3.scaleSqrt([0, d3.max(counted, heatOf) || 1], [0, 100]);
  return (path) => {
    const field = byPath.get(path);
    if (!field) return "var(--unknown)";
    if (!field.access_count) return "var(--cold)";
    return `color-mix(in oklab, var(--hot) ${fixed(heat(heatOf(field)), 0)}%, var(--notcold))`;
  };
}

function fieldWords(field) {
  const { path, field_type: type, kind, per_object: accesses, verdict } = field;
  return [
    `${path}: ${sizeText(field)} at byte ${offsetText(field)}`,
    kind === "pointer" ? "behind a pointer" : type,
    verdict && typeof accesses === "number" && `${perObjectText(field)} accesses per object`,
    verdict,
  ]
    .filter(Boolean)
    .join("\n");
}

/**
 * Draws the rows in which a field starts or ends. A line of text stands for each run of rows inside
 * one large field, and for the end of a type that has more fields than the page holds.
 */
function byteMap(title, size, fields, colourOf) {
  const share = (bytes) => `${(100 * bytes) / CACHE_LINE}%`;
  const rowOf = (offset) => Math.floor(offset / CACHE_LINE) * CACHE_LINE;

  function piece(field, start) {
    const from = Math.max(startOf(field), start);
    const to = Math.min(endOf(field), start + CACHE_LINE);
    if (to <= from) return null;
    const isPlain = field.kind === "hole" || field.kind === "pointer";
    const made = element(
      "span",
      { class: field.kind, title: fieldWords(field), "data-path": field.path },
      field.kind !== "hole" && to - from >= 2 && field.path.split(".").at(-1),
    );
    Object.assign(made.style, { left: share(from - start), width: share(to - from) });
    if (!isPlain) made.style.background = colourOf(field.path);
    return made;
  }

  const row = (start) =>
    element(
      "div",
      { "data-offset": start },
      fields.map((field) => piece(field, start)),
    );
  const omission = (text) => element("p", { class: "omitted" }, text);

  function rowsBetween(from, to) {
    if (to - from <= 2 * CACHE_LINE) return d3.range(from, to, CACHE_LINE).map(row);
    const names = fields.filter((f) => startOf(f) < from && endOf(f) > to).map(({ path }) => path);
    return omission(`⋮ ${exactBytes(to - from)} more of ${clipped(names.join(", "), 60)}`);
  }

  const sized = fields.filter((field) => field.size);
  const starts = d3.sort(new Set(sized.flatMap((f) => [startOf(f), endOf(f) - 1 / 8].map(rowOf))));
  const end = Math.ceil(d3.max(fields, endOf) ?? 0);
  const ruler = d3.range(0, CACHE_LINE, COUNTED_CELL).map((at) => element("small", {}, `+${at}`));
  const isCut = end < size;
  return element(
    "figure",
    { class: "byte-map" },
    element(
      "figcaption",
      {},
      `${title}: ${exactBytes(size)}`,
      isCut && `, of which the first ${exactBytes(end)} are drawn`,
    ),
    element("p", { class: "ruler" }, ruler),
    starts.map((start, i) => [i && rowsBetween(starts[i - 1] + CACHE_LINE, start), row(start)]),
    isCut && omission(`⋮ ${exactBytes(size - end)} more are not drawn`),
  );
}

/** The current and the proposed layout side by side. Pointing at a field marks it in both. */
function byteMaps(type) {
  const colourOf = fieldPainter(type.fields);
  const light = ({ currentTarget, target }) => {
    const path = !target.matches(".hole") && target.dataset.path;
    for (const piece of currentTarget.querySelectorAll("[data-path]"))
      piece.classList.toggle("lit", piece.dataset.path === path);
  };
  return element(
    "div",
    { class: "byte-maps", onmouseover: light },
    byteMap("Now", type.size, type.fields, colourOf),
    type.proposed.length && byteMap("Proposed", type.proposed_size, type.proposed, colourOf),
  );
}
