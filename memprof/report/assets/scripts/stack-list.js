// A selection's call stacks, each folded to one line until it is opened.
"use strict";

const STACKS_AT_ONCE = 10;
const FRAMES_IN_BRIEF = 8;

function stackSection(book, rows, measure) {
  const interest = new Float64Array(book.stacks.rows.length);
  for (const row of rows) interest[row] = book.interest([row], measure);
  const ordered = rows.slice().sort((a, b) => interest[b] - interest[a] || a - b);
  const list = element("div", { class: "stacks" });
  const entry = (row, position) => stackEntry(book, row, measure, !position);
  return [heading("Stacks"), list, inBatches(list, ordered, entry, STACKS_AT_ONCE, "stack")];
}

function stackEntry(book, row, measure, isOpen) {
  const frames = book.stacks.framesFromSite(row).map((frame) => book.stacks.describe(frame));
  const names = frames.slice(0, FRAMES_IN_BRIEF).map(({ own }) => clipped(own, 40));
  const [value, words] = book.brief([row], measure);
  const summary = element(
    "summary",
    {},
    element("b", {}, value),
    words,
    element("span", { class: "muted" }, ` ${names.join(" ← ")}`),
  );
  const line = (frame) => {
    const where = placeElement(frame, frame.inline ? ", inlined" : "");
    return element("li", {}, element("div", {}, nameElement(frame), " ", where));
  };
  const stack = element("ol", { class: "stack" }, frames.map(line));
  return element("details", { open: isOpen }, summary, stack);
}
