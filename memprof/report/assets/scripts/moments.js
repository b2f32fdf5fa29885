// What was live at one moment of a process. A moment is written as `PROCESS.SAMPLE`.
"use strict";

const fromZigzag = (value) => (value % 2 ? -(value + 1) / 2 : value / 2);

/** Returns the sites that report/timeline.py kept, largest first, with their bytes at each sample. */
function liveSeries({ process, columns }, mode, by) {
  const { length } = process.times;
  return (process.sites[`${mode}.${by}`] ?? []).map((id, row) => {
    const steps = columns[`${mode}.${by}`].subarray(row * length, (row + 1) * length);
    return { id, sizes: d3.cumsum(steps, fromZigzag) };
  });
}

/** Returns a moment's timeline and sample, or null if the page does not have that moment. */
function momentOf(data, text) {
  const [number, sample] = text.split(".").map(Number);
  const timeline = data.timelines[number];
  return timeline?.process.charged?.[sample] === undefined ? null : { timeline, sample };
}

/**
 * Returns each row's live bytes at a moment, and a test of whether a row may have been live then.
 * Where rows share a history (see report/histories.py), the first of them gets all its bytes.
 */
function liveAt({ stacks }, { timeline: { columns }, sample }) {
  const { histories, samples, deltas } = columns;
  const codes = stacks.columns.history;
  const sizes = new Float64Array((stacks.historyCount ??= d3.max(codes) + 1 || 0));
  for (let i = 0; i < histories.length; i++)
    if (samples[i] <= sample) sizes[histories[i]] += fromZigzag(deltas[i]);
  const [weights, isGiven] = [new Float64Array(codes.length), new Uint8Array(sizes.length)];
  for (let row = 0; row < codes.length; row++) {
    if (!isGiven[codes[row]]) weights[row] = Math.max(0, sizes[codes[row]]);
    isGiven[codes[row]] = 1;
  }
  const leftOut = (columns.leftOut ??= new Set(columns.left_out));
  return { weights, mayBeLive: (row) => sizes[codes[row]] > 0 || leftOut.has(codes[row]) };
}

/** Returns a book that also has the measure `then_size`: the live bytes at a moment. */
function bookAt(book, moment) {
  const columns = { ...book.stacks.columns, then_size: liveAt(book, moment).weights };
  return new ProfileBook(Object.assign(Object.create(book.stacks), { columns }), book.data);
}

function momentWords({ processes }, { timeline: { process }, sample }) {
  const where = processes > 1 ? ` in process ${process.pid}` : "";
  return `live at ${humanTime(process.times[sample])}${where}`;
}

/** Returns a selection's live bytes at a moment. A whole site has an exact series of its own. */
function sizeAt({ stacks }, { timeline, sample }, terms, rows) {
  const [by, ...others] = Object.keys(terms).filter((kind) => kind !== "then");
  const sites = others.length ? [] : liveSeries(timeline, stacks.mode, by);
  return (
    sites.find(({ id }) => id === +terms[by])?.sizes[sample] ?? stacks.total("then_size", rows)
  );
}

/** Lists the stacks that were live at a moment, and says how much of `size` they do not cover. */
function liveStackSection(book, rows, size) {
  const { history, then_size: sizes } = book.stacks.columns;
  const listed = rows.filter((row) => sizes[row] && history[row] < book.data.own_histories);
  const rest = size - book.stacks.sum(sizes, listed);
  const note = `${humanBytes(rest)} were in stacks too small for the page to follow over time.`;
  return [stackSection(book, listed, "then_size"), rest > 0 && muted(note)];
}
