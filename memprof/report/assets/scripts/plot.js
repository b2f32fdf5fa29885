// Mean lifetime against access density: the two figures by which clang calls a context cold.
"use strict";

const PLOT_MARGIN = { top: 8, right: 28, bottom: 44, left: 62 };
const CELL = 7; // pixels within which contexts share a point
const LARGEST_RADIUS = 30;

/**
 * A log scale in whole decades that holds the values, with room around the marks. Its ticks are
 * `spacing` pixels apart or more. A log scale has no 0, so that gets a band of its own.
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

class LifetimePlot {
  constructor(section, stacks, thresholds) {
    Object.assign(this, { section, stacks, thresholds, area: section.querySelector(".plot") });
    // A row that sums pruned stacks is no context, and has no place of its own.
    const figures = Array.from(
      stacks.rows,
      (row) => stacks.columns.contexts[row] === 1 && stacks.figures(row),
    );
    this.lifetimes = figures.map((row) => row.mean_lifetime ?? null);
    this.densities = figures.map((row) => row.lifetime_access_density ?? null);
    this.area.addEventListener("mousemove", (event) => this.#point(this.#nearest(event)));
    this.area.addEventListener("click", (event) => this.#open(this.#nearest(event)));
    this.area.addEventListener("keydown", (event) => this.#press(event));
    for (const type of ["mouseleave", "blur"])
      this.area.addEventListener(type, () => tooltip.hide());
  }

  show(state) {
    const width = this.area.clientWidth;
    const look = JSON.stringify([state.only, width, themeColour("card")]);
    if (look === this.look) return;
    this.look = look;
    const chosen = this.stacks.only(state.only);
    const rows = chosen.filter((row) => this.densities[row] !== null);
    this.#report(chosen, rows);
    showLegend(
      this.section,
      HOTNESS.slice(1).map((name) => [`${name}-mark`, HOTNESS_TITLES[name]]),
    );

    const height = 500;
    const { top, right, bottom, left } = PLOT_MARGIN;
    const { cold_lifetime: lifetime, cold_density: cold, hot_density: hot } = this.thresholds;
    this.x = logAxis(this.lifetimes, [1000 * lifetime], [left, width - right], 48);
    this.y = logAxis(this.densities, [cold, hot], [height - bottom, top], 20);
    this.points = this.#gather(rows);
    this.current = null;
    this.area.replaceChildren(this.#paint(width, height), this.#frame(width, height));
  }

  #report(chosen, drawn) {
    const { contexts, total_size: sizes } = this.stacks.columns;
    const sum = (column, rows) => this.stacks.sum(column, rows);
    const absent = sum(contexts, chosen) - drawn.length;
    const why = this.stacks.columns.hotness.includes(0)
      ? "have no access density (raw v1 records none)"
      : "were pruned to keep the page small";
    const rest = humanBytes(sum(sizes, chosen) - sum(sizes, drawn));
    this.section.querySelector(".status").textContent =
      `${plural(drawn.length, "context")}, with ${humanBytes(sum(sizes, drawn))}.` +
      (absent ? ` Not shown: ${plural(absent, "context")}, with ${rest}, that ${why}.` : "");
  }

  /** A point for each cell and hotness, at its largest context. Largest first. */
  #gather(rows) {
    const { total_size: sizes, hotness } = this.stacks.columns;
    const cells = new Map();
    for (const row of rows) {
      const [x, y] = [this.x(this.lifetimes[row]), this.y(this.densities[row])];
      const key =
        (Math.floor(x / CELL) * 1024 + Math.floor(y / CELL)) * HOTNESS.length + hotness[row];
      if (!cells.has(key)) cells.set(key, { row, x, y, size: 0, count: 0 });
      const point = cells.get(key);
      if (sizes[row] > sizes[point.row]) Object.assign(point, { row, x, y });
      point.size += sizes[row];
      point.count++;
    }
    const points = d3.sort(cells.values(), (point) => -point.size);
    const radius = d3.scaleSqrt([0, points[0]?.size || 1], [0, LARGEST_RADIUS]);
    const least = points.length > 300 ? 1.5 : 3;
    return points.map((point) => ({ ...point, radius: Math.max(least, radius(point.size)) }));
  }

  #paint(width, height) {
    const canvas = element("canvas", {
      width: width * devicePixelRatio,
      height: height * devicePixelRatio,
      style: `width: ${width}px; height: ${height}px`,
    });
    const pen = canvas.getContext("2d");
    const colours = HOTNESS.map((name) => themeColour(`${name}-mark`));
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.strokeStyle = themeColour("card");
    pen.globalAlpha = 0.65;
    for (const { row, x, y, radius } of this.points) {
      pen.fillStyle = colours[this.stacks.columns.hotness[row]];
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (radius > 3) pen.stroke();
    }
    return canvas;
  }

  #frame(width, height) {
    const { x, y } = this;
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

    const { cold_lifetime: lifetime, cold_density: cold, hot_density: hot } = this.thresholds;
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
    this.cursor = svg.append("circle").attr("class", "cursor");
    return svg.node();
  }

  #nearest(event) {
    const [x, y] = d3.pointer(event, this.area);
    const distance = (point) => Math.hypot(point.x - x, point.y - y);
    return d3.least(
      this.points.filter((point) => distance(point) <= point.radius + 5),
      distance,
    );
  }

  #point(point) {
    this.current = point;
    this.cursor.attr("r", point ? point.radius + 2 : 0);
    this.area.style.cursor = point ? "pointer" : "";
    if (!point) return tooltip.hide();
    this.cursor.attr("cx", point.x).attr("cy", point.y);
    const { short, file, line } = this.stacks.describe(this.stacks.site(point.row));
    const others = [
      ["at this point", `${plural(point.count, "context")}, with ${humanBytes(point.size)}`],
    ];
    const facts = [
      ...figureFacts(this.stacks.figures(point.row)),
      ...(point.count > 1 ? others : []),
    ];
    const { left, top } = this.area.getBoundingClientRect();
    tooltip.fill(short, placeText(file, line), facts);
    tooltip.moveTo(left + point.x, top + point.y);
  }

  #open(point) {
    if (point) changeState({ context: String(point.row) });
  }

  #press(event) {
    const step = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if ((!step && event.key !== "Enter") || event.altKey || event.metaKey) return;
    event.preventDefault();
    if (step)
      this.#point(
        this.points[Math.max(0, this.points.indexOf(this.current) + step)] ?? this.current,
      );
    else this.#open(this.current);
  }
}
