// The source of a selection's largest lines, or why the page has none.
"use strict";

const LINES_QUOTED = 3;
const SIDE_TITLES = { new: "This build", base: "The baseline" };

function sourceSection(book, lines, measure) {
  const { sources } = book.data;
  if (!sources) return [heading("Source"), muted("This page was written with --no-source.")];
  const quote = ({ rows }) =>
    book.sourcesOf(rows[0]).map((place, i) => {
      const side = book.name === "diff" ? `${SIDE_TITLES[place.side]}: ` : "";
      const amount = i ? "" : ` · ${book.amount(rows, measure)}`;
      const name = placeText(place.file, place.line);
      return sourceFigure(
        side + name + amount,
        place,
        place.line ? sources[place.side][name] : { missing: whyNoLine(book.data, place) },
      );
    });
  const isAll = lines.length <= LINES_QUOTED;
  return [
    heading(isAll ? "Source" : `Source of the first ${LINES_QUOTED} lines`),
    lines.slice(0, LINES_QUOTED).map(quote),
  ];
}

function whyNoLine(data, { file }) {
  if (data.modules_without_binary.includes(file) || (data.is_index && !file))
    return "The binary of this code was not found; give it with --profiled-binary (-b).";
  return file
    ? "The debug information has no source line for this code; build it with -g."
    : "No frame of this stack was recorded, or all are hidden.";
}

function sourceFigure(caption, { line, side }, excerpt) {
  const figure = (...parts) =>
    element(
      "figure",
      { class: "source", "data-side": side },
      element("figcaption", {}, caption),
      parts,
    );
  if (!excerpt)
    return figure(muted("This line is not quoted: the page has only those with the most bytes."));
  if (excerpt.missing) return figure(muted(excerpt.missing));
  const { first, lines, found_as: foundAs } = excerpt;
  const row = (text, i) =>
    element(first + i === line ? "mark" : "span", { "data-line": first + i }, text);
  const guess = foundAs && element("small", {}, `From ${foundAs} in --source-dir.`);
  return figure(element("pre", {}, lines.map(row)), guess);
}
