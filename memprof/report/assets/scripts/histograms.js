// The access histograms of a selection: one for each object size, summed over its own contexts.
"use strict";

const HISTOGRAMS_AT_ONCE = 4;
const CELL_LIMIT = 255; // where LLVM's runtime stops counting, in each block
const FIRST_HISTOGRAM = 2; // a row's code is 0 for none, and 1 for one that the page leaves out

const whyNoHistograms = (data) =>
  data.is_index
    ? "An index keeps no accesses by offset; make the report from a raw profile or a snapshot."
    : "The profile does not count accesses by offset; build with memprof flags --fields.";

/**
 * Returns the summed histograms, largest first, and the rows that are missing from them: those
 * whose histogram was left out, or is shared with contexts outside the selection.
 */
function summedHistograms(stacks, rows, columns) {
  columns.starts ??= [0, ...d3.cumsum(columns.bars)];
  const owners = (stacks.histogramRows ??= groupRows(stacks.rows, stacks.columns.histogram));
  const bySize = new Map();
  const missing = [];
  for (const [code, members] of groupRows(rows, stacks.columns.histogram)) {
    const at = code - FIRST_HISTOGRAM;
    if (!code) continue;
    if (at < 0 || members.length < owners.get(code).length) {
      missing.push(members);
      continue;
    }
    const counts = columns.counts.subarray(columns.starts[at], columns.starts[at + 1]);
    const sum = bySize.get(columns.cells[at]) ?? { counts: [], size: 0, blocks: 0, bytes: 0 };
    bySize.set(columns.cells[at], {
      step: columns.bar_size[at],
      counts: Array.from(counts, (count, bar) => count + (sum.counts[bar] ?? 0)),
      size: Math.max(sum.size, columns.max_size[at]),
      blocks: sum.blocks + stacks.total("alloc_count", members),
      isCapped: sum.isCapped || stacks.flagged("capped", members) > 0,
      bytes: sum.bytes + stacks.total("total_size", members),
    });
  }
  return [d3.sort(bySize.values(), (sum) => -sum.bytes), missing.flat()];
}

function histogramSection({ stacks, data }, rows) {
  const title = heading("Accesses by offset");
  if (!data.histograms) return [title, muted(whyNoHistograms(data))];
  const [sums, missing] = summedHistograms(stacks, rows, data.histograms.columns);
  const list = element("div", { class: "histograms" });
  const more = inBatches(list, sums, histogramFigure, HISTOGRAMS_AT_ONCE, "object size");
  const left = `${plural(stacks.total("contexts", missing), "context")}, with ${humanBytes(stacks.total("total_size", missing))}`;
  return [
    title,
    data.count_doubts.map(muted),
    sums.some(({ isCapped }) => isCapped) && muted(CAPPED_NOTE),
    list,
    more,
    missing.length &&
      muted(`The page has no histogram of their own for ${left}; memprof top --offsets lists all.`),
    !missing.length && !sums.length && muted("These contexts have no histogram."),
  ];
}

function histogramFigure({ counts, step, size, blocks, isCapped }) {
  const mark = (count) => (isCapped && count >= CELL_LIMIT ? AT_LEAST : "");
  const [width, left, bottom] = [710, 56, 90];
  const x = d3.scaleLinear([0, counts.length * step], [left, width - 20]);
  const y = d3.scaleLinear([0, d3.max(counts) || 1], [bottom, 8]);
  const svg = d3
    .create("svg")
    .attr("class", "histogram")
    .attr("viewBox", [0, 0, width, bottom + 24])
    .attr("role", "img")
    .attr("aria-label", "Accesses by offset in the block");
  const height = (count) => Math.max(3, bottom - y(count));
  svg
    .selectAll("rect")
    .data(counts)
    .join("rect")
    .attr("class", (count) => (count ? "touched" : "untouched"))
    .attr("x", (_, i) => x(i * step))
    .attr("width", x(step) - left - 1)
    .attr("y", (count) => bottom - height(count))
    .attr("height", height)
    .append("title")
    .text(
      (count, i) =>
        `offsets ${i * step} to ${Math.min(size, (i + 1) * step) - 1}: ${mark(count)}${fixed(count, 0)}`,
    );
  const offsets = d3
    .range(0, counts.length + 1, Math.ceil(counts.length / 8))
    .map((bar) => bar * step);
  svg
    .append("g")
    .attr("transform", `translate(0,${bottom})`)
    .call(d3.axisBottom(x).tickValues(offsets).tickFormat(String));
  svg
    .append("g")
    .attr("transform", `translate(${left},0)`)
    .call(
      d3
        .axisLeft(y)
        .tickValues(y.domain())
        .tickFormat((count) => mark(count) + humanCount(count)),
    );
  const caption =
    `${plural(blocks, "block")} of up to ${humanBytes(size)}. ` +
    `Each bar counts the accesses to ${humanBytes(step)}; blue means none.`;
  return element("figure", {}, element("figcaption", {}, caption), svg.node());
}
