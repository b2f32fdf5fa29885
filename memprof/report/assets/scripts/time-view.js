// What the two views with a time axis share: their axes, and a cursor that chooses a moment.
"use strict";

const CHART_MARGIN = { left: 66, right: 14 };
const PEAK_REACH = 12; // pixels on each side of the peak in which the cursor snaps to it
const TIME_UNITS = [
  [3_600_000, "h"],
  [60_000, "min"],
  [1000, "s"],
  [1, "ms"],
];

/** Returns an empty chart with its time axis at `bottom`, and that axis's scale. */
function timeChart(duration, width, bottom) {
  const x = d3.scaleLinear([0, duration || 1], [CHART_MARGIN.left, width - CHART_MARGIN.right]);
  const svg = d3
    .create("svg")
    .attr("width", width)
    .attr("height", bottom + 24);
  const [perUnit, unit] = TIME_UNITS.find(([length]) => duration >= 4 * length || length === 1);
  const ticks = d3.ticks(0, x.domain()[1] / perUnit, Math.max(2, width / 110));
  const axis = d3.axisBottom(x).tickValues(ticks.map((tick) => tick * perUnit));
  axis.tickFormat((_, i) => `${ticks[i]} ${unit}`).tickSizeOuter(0);
  svg.append("g").attr("transform", `translate(0,${bottom})`).call(axis);
  return [svg, x];
}

/** Draws an axis from 0 to a little over `most` bytes, with round ticks, and returns its scale. */
function byteAxis(svg, most, range, tickCount) {
  const unit = 1024 ** Math.floor(Math.log2(most || 1) / 10);
  const ticks = d3.ticks(0, most / unit, tickCount).map((tick) => tick * unit);
  const scale = d3.scaleLinear([0, 1.04 * most || 1], range);
  const axis = d3.axisLeft(scale).tickValues(ticks.filter(Number.isInteger)).tickSizeOuter(0);
  axis.tickSizeInner(CHART_MARGIN.left + CHART_MARGIN.right - svg.attr("width")).tickPadding(6);
  axis.tickFormat((size) => humanBytes(size).replace(".0 ", " "));
  svg.append("g").attr("transform", `translate(${CHART_MARGIN.left},0)`).call(axis);
  return scale;
}

/** Stacks `bands`, each a colour's name and its sizes at the positions `xs`. */
function drawBands(svg, xs, y, bands) {
  let floor = xs.map(() => 0);
  for (const [colour, sizes] of bands) {
    const ceiling = floor.map((below, i) => below + sizes[i]);
    const area = d3.area(
      (_, i) => xs[i],
      (_, i) => y(floor[i]),
      y,
    );
    svg
      .append("path")
      .attr("class", "band")
      .attr("d", area(ceiling))
      .style("fill", cssColour(colour));
    floor = ceiling;
  }
}

function markPeak(svg, x, y, text) {
  const isLate = x > svg.attr("width") / 2;
  svg.append("circle").attr("class", "peak").attr("cx", x).attr("cy", y).attr("r", 4);
  svg
    .append("text")
    .attr("class", "region-label peak-label")
    .attr("x", Math.max(x + (isLate ? -8 : 8), CHART_MARGIN.left + 70))
    .attr("y", y - 6)
    .attr("text-anchor", isLate ? "end" : "start")
    .text(text);
}

/**
 * Lets the reader point at a moment of a view's chart, or hold one. `describe(sample)` returns the
 * moment's text for screen readers, and the elements to show beside the chart.
 */
class MomentCursor {
  constructor(section, describe) {
    const [chart, list] = [".chart", ".moment"].map((name) => section.querySelector(name));
    Object.assign(this, { view: viewOf(section), chart, list, describe, times: [] });
    chart.addEventListener("mousemove", (event) => this.#point(this.#sampleAt(event)));
    chart.addEventListener("mouseleave", () => this.#point(this.held));
    chart.addEventListener("click", (event) => this.#hold(this.#sampleAt(event)));
    chart.addEventListener("keydown", (event) => this.#press(event));
    section.querySelector(".to-peak").addEventListener("click", () => this.#hold(this.peak));
  }

  /** Shows a new chart, whose samples were taken at `times`. The peak is sample `peak`. */
  attach(svg, x, times, peak) {
    Object.assign(this, { x, times, peak, shown: null });
    const bottom = svg.attr("height") - 24;
    this.line = svg.append("line").attr("class", "cursor").attr("y1", 20).attr("y2", bottom);
    this.chart.replaceChildren(svg.node());
    this.chart.setAttribute("aria-valuemax", times.length - 1);
  }

  /** Shows a message in place of a chart. */
  detach(message) {
    this.times = [];
    this.chart.replaceChildren(muted(message));
    this.list.replaceChildren();
  }

  /** `moment` is a sample's number from the URL. Anything else stands for the peak. */
  show(moment) {
    this.held = moment && this.times[+moment] !== undefined ? +moment : this.peak;
    this.#point(this.held);
  }

  #sampleAt(event) {
    if (!this.times.length) return this.peak;
    const [at] = d3.pointer(event, this.chart);
    const isNearPeak = Math.abs(at - this.x(this.times[this.peak])) <= PEAK_REACH;
    return isNearPeak ? this.peak : d3.bisectCenter(this.times, this.x.invert(at));
  }

  #hold(sample) {
    changeState({ [this.view]: { moment: sample === this.peak ? "" : String(sample) } }, "moment");
  }

  #press(event) {
    const last = this.times.length - 1;
    const steps = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -10,
      PageDown: 10,
      Home: -last,
      End: last,
    };
    const step = { ...steps, p: this.peak - this.held }[event.key];
    if (step === undefined || last < 0 || event.altKey || event.metaKey || event.ctrlKey) return;
    event.preventDefault();
    this.#hold(Math.max(0, Math.min(last, this.held + step)));
  }

  #point(sample) {
    if (!this.times.length || sample === this.shown) return;
    this.shown = sample;
    const [x, [text, parts]] = [this.x(this.times[sample]), this.describe(sample)];
    this.line.attr("x1", x).attr("x2", x);
    this.chart.setAttribute("aria-valuenow", sample);
    this.chart.setAttribute("aria-valuetext", text);
    this.list.replaceChildren(...parts);
  }
}

const endingWords = ({ name, ending, times }) =>
  `${name} ${ending} after ${humanTime(times.at(-1) ?? 0)}.`;
