// The picture of a process's memory: RSS in a strip above, and live bytes stacked by site.
"use strict";

const CHART = {
  left: 66,
  right: 14,
  rssTop: 20,
  rssBottom: 66,
  top: 100,
  bottom: 360,
  height: 384,
};
const BANDS = 7; // sites that have a colour of their own

const bandColour = (rank) => (rank < BANDS ? `band-${rank}` : "unknown");

/** From 0 to a little over `most`, with ticks that are round in KiB, MiB and so on. */
function byteScale(most, range, count) {
  const unit = 1024 ** Math.floor(Math.log2(most || 1) / 10);
  const ticks = d3.ticks(0, most / unit, count).map((tick) => tick * unit);
  return [d3.scaleLinear([0, 1.04 * most || 1], range), ticks.filter(Number.isInteger)];
}

/** `bands` are the sizes of the stacked sites. Returns the picture, and its scale of time. */
function timelineChart(process, bands, width) {
  const { times, charged, live_sizes: sizes } = process;
  const x = d3.scaleLinear([0, times.at(-1) || 1], [CHART.left, width - CHART.right]);
  const svg = d3.create("svg").attr("width", width).attr("height", CHART.height);
  const along = (shape) => shape.x((_, sample) => x(times[sample]));
  const caption = (text, y) => svg.append("text").text(text).attr("x", CHART.left).attr("y", y);
  const scaleOf = (most, range, count) => {
    const [scale, ticks] = byteScale(most, range, count);
    const axis = d3.axisLeft(scale).tickValues(ticks).tickSizeOuter(0);
    axis.tickSizeInner(CHART.left + CHART.right - width).tickPadding(6);
    axis.tickFormat((size) => humanBytes(size).replace(".0 ", " "));
    svg.append("g").attr("transform", `translate(${CHART.left},0)`).call(axis);
    return scale;
  };
  const path = (name, shape, values) =>
    svg.append("path").attr("class", name).attr("d", along(shape)(values));

  const mostRss = d3.max(process.rss);
  caption(mostRss ? `RSS, up to ${humanBytes(mostRss)}` : "RSS was not recorded", CHART.rssTop - 7);
  if (mostRss) {
    const rss = scaleOf(mostRss, [CHART.rssBottom, CHART.rssTop], 2);
    path("rss", d3.line().defined(Boolean).y(rss), process.rss);
  }

  caption("Live bytes", CHART.top - 9);
  const y = scaleOf(Math.max(process.peak_size, d3.max(sizes) ?? 0), [CHART.bottom, CHART.top], 5);
  path("band", d3.area().y0(y(0)).y1(y), charged ?? sizes).style("fill", "var(--unknown)");
  let floor = times.map(() => 0);
  bands.forEach((own, rank) => {
    const ceiling = floor.map((below, sample) => below + own[sample]);
    const area = d3
      .area()
      .y0((_, sample) => y(floor[sample]))
      .y1(y);
    path("band", area, ceiling).style("fill", `var(--${bandColour(rank)})`);
    floor = ceiling;
  });
  path("whole", d3.line().y(y), sizes);

  const [at, most] = [x(process.peak_time), y(process.peak_size)];
  const isLate = at > width / 2;
  svg.append("circle").attr("class", "peak").attr("cx", at).attr("cy", most).attr("r", 4);
  svg
    .append("text")
    .attr("class", "region-label peak-label")
    .attr("x", Math.max(at + (isLate ? -8 : 8), CHART.left + 70))
    .attr("y", most - 6)
    .attr("text-anchor", isLate ? "end" : "start")
    .text(`peak ${humanBytes(process.peak_size)} at ${humanTime(process.peak_time)}`);

  const [perUnit, unit] = [
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
    [1, "ms"],
  ].find(([length]) => x.domain()[1] >= length || length === 1);
  const ticks = d3.ticks(0, x.domain()[1] / perUnit, Math.max(2, width / 110));
  const axis = d3.axisBottom(x).tickValues(ticks.map((tick) => tick * perUnit));
  axis.tickFormat((_, i) => `${ticks[i]} ${unit}`).tickSizeOuter(0);
  svg.append("g").attr("transform", `translate(0,${CHART.bottom})`).call(axis);
  return [svg, x];
}
