// Mean lifetime against access density: the two figures by which clang calls a context cold.
"use strict";

const PLOT_MARGIN = { top: 8, right: 28, bottom: 44, left: 62 };
const PLOT_HEIGHT = 500;
const CELL = 7; // pixels within which contexts share a point
const LARGEST_RADIUS = 30;
const ARROWS = { ArrowRight: [1, 0], ArrowLeft: [-1, 0], ArrowDown: [0, 1], ArrowUp: [0, -1] };

/** Returns each row's lifetime and density; NaN if it has none, or is a sum of pruned contexts. */
function plotPositions({ stacks }) {
  const { contexts, hotness, alloc_count: counts } = stacks.columns;
  const means = (name, scale) =>
    Float64Array.from(stacks.columns[name] ?? counts, (sum, row) =>
      contexts[row] === 1 && hotness[row] ? sum / counts[row] / scale : NaN,
    );
  return (stacks.positions ??= [
    means("total_lifetime", 1),
    means("total_lifetime_access_density", 100),
  ]);
}

/** Selects a point by its hotness and the bounds of its figures, so that resizing keeps it. */
function pointTerm(book, { rows, hotness }) {
  const bounds = plotPositions(book).flatMap((values) => d3.extent(rows, (row) => values[row]));
  return term("point", [hotness, ...bounds].join("_"));
}

function withinPoint(book, text) {
  const [hotness, shortest, longest, lowest, highest] = text.split("_").map(Number);
  const [lifetimes, densities] = plotPositions(book);
  return (row) =>
    book.stacks.columns.hotness[row] === hotness &&
    lifetimes[row] >= shortest &&
    lifetimes[row] <= longest &&
    densities[row] >= lowest &&
    densities[row] <= highest;
}

class LifetimePlot {
  #looksDifferent = changeDetector();

  constructor(section) {
    Object.assign(this, { section, area: section.querySelector(".plot") });
    this.area.addEventListener("mousemove", (event) => this.#point(this.#nearest(event)));
    this.area.addEventListener("click", (event) => this.#open(this.#nearest(event)));
    this.area.addEventListener("keydown", (event) => this.#press(event));
    for (const type of ["mouseleave", "blur"])
      this.area.addEventListener(type, () => tooltip.hide());
  }

  show(state, book) {
    const pick = chosenIn(state);
    const { mode } = book.stacks;
    const width = this.area.clientWidth;
    if (!this.#looksDifferent(pick, mode, width, themeColour("card"))) return;
    Object.assign(this, { book, pick, current: null });
    const [lifetimes, densities] = plotPositions(book);
    const chosen = selectRows(book, this.pick);
    const rows = chosen.filter((row) => densities[row] >= 0);
    this.#report(chosen, rows);
    showLegend(
      this.section,
      HOTNESS.slice(1).map((name) => [`${name}-mark`, HOTNESS_TITLES[name]]),
    );

    const { top, right, bottom, left } = PLOT_MARGIN;
    const { thresholds } = book.data;
    const { cold_lifetime: lifetime, cold_density: cold, hot_density: hot } = thresholds;
    const x = logAxis(lifetimes, [1000 * lifetime], [left, width - right], 48);
    const y = logAxis(densities, [cold, hot], [PLOT_HEIGHT - bottom, top], 20);
    this.points = this.#gather(rows, (row) => [x(lifetimes[row]), y(densities[row])]);
    const svg = plotFrame(x, y, thresholds, width, PLOT_HEIGHT);
    this.cursor = svg.append("circle").attr("class", "cursor");
    this.area.replaceChildren(this.#paint(width, PLOT_HEIGHT), svg.node());
  }

  #report(chosen, drawn) {
    const { stacks } = this.book;
    const absent = (name) => stacks.total(name, chosen) - stacks.total(name, drawn);
    const why = [
      (stacks.columns.hotness.includes(0) || !stacks.isPruned) &&
        "have no access density in this profile",
      stacks.isPruned && "were pruned to keep the page small",
    ].filter(Boolean);
    const rest = `${plural(absent("contexts"), "context")}, with ${humanBytes(absent("total_size"))}`;
    this.section.querySelector(".status").textContent =
      `${plural(drawn.length, "context")}, with ${humanBytes(stacks.total("total_size", drawn))}.` +
      (absent("contexts") ? ` Not shown: ${rest}, that ${why.join(" or ")}.` : "") +
      (this.book.hasHotness ? "" : " To count accesses, build with the flags of `memprof flags`.");
  }

  /** Returns a point for each cell and hotness, placed at its largest context. Largest first. */
  #gather(rows, positionOf) {
    const { total_size: sizes, hotness } = this.book.stacks.columns;
    const cells = new Map();
    for (const row of rows) {
      const [x, y] = positionOf(row);
      const cell = Math.floor(x / CELL) * 1024 + Math.floor(y / CELL);
      const key = cell * HOTNESS.length + hotness[row];
      if (!cells.has(key)) cells.set(key, { rows: [], hotness: hotness[row], size: 0, most: -1 });
      const point = cells.get(key);
      if (sizes[row] > point.most) Object.assign(point, { most: sizes[row], x, y });
      point.size += sizes[row];
      point.rows.push(row);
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
    for (const { hotness, x, y, radius } of this.points) {
      pen.fillStyle = colours[hotness];
      pen.beginPath();
      pen.arc(x, y, radius, 0, 2 * Math.PI);
      pen.fill();
      if (radius > 3) pen.stroke();
    }
    return canvas;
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
    const [first, ...others] = (point.sites ??= sitesOf(
      this.book,
      "line",
      point.rows,
      "total_size",
    ));
    const share = percent(first.weight, point.size);
    const rest = others.length ? ` (${share}), and ${plural(others.length, "more line")}` : "";
    const facts = this.book.facts(point.rows).filter(([, , , value]) => value !== null);
    const { left, top } = this.area.getBoundingClientRect();
    tooltip.fill(first.function.own, [first.function.scope, shortPlace(first.place) + rest], facts);
    tooltip.moveTo(left + point.x, top + point.y);
  }

  #open(point) {
    if (point) openPanel({ pick: allOf(this.pick, pointTerm(this.book, point)) });
  }

  #press(event) {
    const [arrow, step] = [ARROWS[event.key], { PageDown: 1, PageUp: -1 }[event.key]];
    if (!(arrow || step || event.key === "Enter") || event.altKey || event.metaKey) return;
    event.preventDefault();
    const { points, current } = this;
    if (event.key === "Enter") this.#open(current);
    else if (!current) this.#point(points[0]);
    else
      this.#point((arrow ? this.#next(arrow) : points[points.indexOf(current) + step]) ?? current);
  }

  /** Returns the nearest point in a direction. Distance to the side counts double. */
  #next([right, down]) {
    const { x, y } = this.current;
    const ahead = (point) => (point.x - x) * right + (point.y - y) * down;
    const aside = (point) => Math.abs((point.x - x) * down + (point.y - y) * right);
    return d3.least(
      this.points.filter((point) => ahead(point) > 0),
      (point) => ahead(point) + 2 * aside(point),
    );
  }
}
