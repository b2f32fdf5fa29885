// The axes of the plot of lifetime against access density.
"use strict";

/**
 * Returns a log scale in whole decades that covers the values and the marks. Its ticks are at
 * least `spacing` pixels apart. A log scale has no 0, so 0 gets a band of its own.
 */
function logAxis(values, marks, [from, to], spacing) {
  const around = marks.filter((mark) => mark > 0).flatMap((mark) => [mark / 5, mark * 5]);
  const [least, most] = d3.extent([
    1,
    10,
    ...around,
    ...d3.extent(values, (value) => value || undefined),
  ]);
  const band = Math.sign(to - from) * 2 * spacing;
  const scale = d3.scaleLog([least, most], [from + band, to]).nice();
  const [low, high] = scale.domain().map((end) => Math.round(Math.log10(end)));
  const position = (value) => (value > 0 ? scale(value) : from + band / 2);
  const step = Math.ceil(spacing / Math.abs(scale(10) - scale(1)));
  return Object.assign(position, {
    ticks: [0, ...d3.range(low, high + 1, step).map((power) => 10 ** power)],
    range: () => [from, to],
    copy: () => position,
  });
}

/** Draws the axes and clang's thresholds. */
function plotFrame(x, y, thresholds, width, height) {
  const [[left, right], [bottom, top]] = [x.range(), y.range()];
  const svg = d3.create("svg").attr("width", width).attr("height", height);
  const number = (value) => (value < 1 ? String(+value.toPrecision(1)) : d3.format("~s")(value));
  const time = (ms) =>
    ms >= 1000
      ? `${fixed(ms / 1000, 0)} s`
      : ms
        ? `${d3
            .format("~s")(ms / 1000)
            .replace(/\D/, " $&")}s`
        : "0";
  const axis = (make, ticks, format, length) =>
    make.tickValues(ticks).tickFormat(format).tickSize(-length).tickSizeOuter(0).tickPadding(7);
  svg
    .append("g")
    .attr("transform", `translate(0,${bottom})`)
    .call(axis(d3.axisBottom(x), x.ticks, time, bottom - top));
  svg
    .append("g")
    .attr("transform", `translate(${left},0)`)
    .call(axis(d3.axisLeft(y), y.ticks, number, right - left));

  const label = (text, atX, atY, anchor) =>
    svg.append("text").text(text).attr("x", atX).attr("y", atY).attr("text-anchor", anchor);
  label("mean lifetime", (left + right) / 2, height - 6, "middle");
  label("accesses per byte per second", -(top + bottom) / 2, 12, "middle").attr(
    "transform",
    "rotate(-90)",
  );

  const { cold_lifetime: lifetime, cold_density: cold, hot_density: hot } = thresholds;
  const [coldX, coldY] = [lifetime ? x(1000 * lifetime) : left, cold ? y(cold) : bottom];
  svg
    .append("rect")
    .attr("class", "cold-region")
    .attr("x", coldX)
    .attr("y", coldY)
    .attr("width", right - coldX)
    .attr("height", bottom - coldY);
  svg
    .append("line")
    .attr("class", "hot-line")
    .attr("x1", left)
    .attr("x2", right)
    .attr("y1", y(hot))
    .attr("y2", y(hot));
  label(`cold: from ${lifetime} s, below ${cold}`, right - 4, coldY - 6, "end").attr(
    "class",
    "region-label",
  );
  label(`hot: above ${hot}`, right - 4, y(hot) - 6, "end").attr("class", "region-label");
  return svg;
}
