// A type's bytes, a cache line to a row.
"use strict";

const CACHE_LINE = 64;
const COUNTED_CELL = 8; // bytes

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

function fieldWords({ path, field_type: type, offset, size, kind, per_object: accesses, verdict }) {
  const parts = [`${path}: ${size} B at ${offset}`, kind === "pointer" ? "behind a pointer" : type];
  const use =
    verdict && typeof accesses === "number" && `${humanCount(accesses)} accesses an object`;
  return [...parts, use, verdict].filter(Boolean).join("\n");
}

/** `most` is how many bytes to draw. A field that crosses a row's end has a piece in each row. */
function byteMap(title, fields, most, colourOf) {
  const size = Math.min(most, d3.max(fields, (field) => field.offset + field.size) ?? 0);
  const share = (bytes) => `${(100 * bytes) / CACHE_LINE}%`;

  function piece(field, start) {
    const from = Math.max(field.offset, start);
    const to = Math.min(field.offset + field.size, start + CACHE_LINE);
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
  const ruler = d3.range(0, CACHE_LINE, COUNTED_CELL).map((at) => element("small", {}, `+${at}`));
  return element(
    "figure",
    { class: "byte-map" },
    element("figcaption", {}, title),
    element("p", { class: "ruler" }, ruler),
    d3.range(0, size, CACHE_LINE).map(row),
  );
}

/** Side by side. Pointing at a field lights it in both. */
function byteMaps(type, most) {
  const colourOf = fieldPainter(type.fields);
  const light = ({ currentTarget, target }) => {
    const path = !target.matches(".hole") && target.dataset.path;
    for (const piece of currentTarget.querySelectorAll("[data-path]"))
      piece.classList.toggle("lit", piece.dataset.path === path);
  };
  return element(
    "div",
    { class: "byte-maps", onmouseover: light },
    byteMap(`Now: ${fixed(type.size, 0)} B`, type.fields, most, colourOf),
    type.proposed.length &&
      byteMap(`Proposed: ${fixed(type.proposed_size, 0)} B`, type.proposed, most, colourOf),
  );
}
