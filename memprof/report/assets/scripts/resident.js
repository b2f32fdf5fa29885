// The parts of a process's RSS over time.
"use strict";

const RESIDENT = { top: 24, bottom: 330 };
// From the bottom up. The steady parts come first, so that the others have a level base.
const STACKED_PARTS = ["files", "static", "stacks", "other", "mapped", "heap", "pinned", "free"];
const PART_MEASURES = { heap: "peak_size", mapped: "mapped_size", pinned: "pinned_size" };
const LONE_LOOK_WIDTH = 16; // pixels

function residentChart({ times, resident: { looks, peak } }, width) {
  const [svg, x] = timeChart(
    Math.max(times.at(-1) ?? 0, looks.at(-1).time),
    width,
    RESIDENT.bottom,
  );
  const most = d3.max(looks, ({ rss }) => rss);
  const y = byteAxis(svg, most, [RESIDENT.bottom, RESIDENT.top], 5);
  const xs = looks.map(({ time }) => x(time));
  // Measurements that are close together would have no area, so the first is drawn wider.
  const [drawn, drawnXs] = [
    [looks[0], ...looks],
    [Math.max(CHART_MARGIN.left, Math.min(xs[0], xs.at(-1) - LONE_LOOK_WIDTH)), ...xs],
  ];
  const band = (name) => [`part-${name}`, drawn.map(({ parts }) => parts[name] ?? 0)];
  drawBands(svg, drawnXs, y, STACKED_PARTS.map(band));
  svg
    .append("g")
    .selectAll("circle")
    .data(looks)
    .join("circle")
    .attr("class", "look")
    .attr("cx", (_, i) => xs[i])
    .attr("cy", ({ rss }) => y(rss))
    .attr("r", 2);
  const { rss, time } = looks[peak];
  markPeak(svg, xs[peak], y(rss), `peak ${humanBytes(rss)} at ${humanTime(time)}`);
  return [svg, x];
}

class ResidentView {
  #looksDifferent = changeDetector();

  constructor(section) {
    this.section = section;
    this.cursor = new MomentCursor(section, (look) => this.#describe(look));
  }

  show({ process: number, moment }, book) {
    const width = this.cursor.chart.clientWidth;
    this.book = book;
    if (this.#looksDifferent(number, width)) this.#draw(book.data.timelines[number].process, width);
    this.cursor.show(moment);
  }

  #draw(process, width) {
    const { looks = [], peak } = (this.resident = process.resident ?? {});
    const present = STACKED_PARTS.filter((name) => looks.some(({ parts }) => parts[name]));
    showLegend(
      this.section,
      present.reverse().map((name) => [`part-${name}`, name]),
    );
    this.section.querySelector(".about").textContent = endingWords(process);
    if (!looks.length) return this.cursor.detach("The pages of this process were not measured.");
    const times = looks.map(({ time }) => time);
    this.cursor.attach(...residentChart(process, width), times, peak);
  }

  #describe(number) {
    const { book } = this;
    const { time, rss, parts } = this.resident.looks[number];
    const when = `${number === this.resident.peak ? "At the peak," : "At"} ${humanTime(time)}`;
    const rows = Object.entries(parts).map(([name, size]) => ({
      name,
      size,
      marks: { size: name === "heap" ? book.mark("peak_size", []) : "" },
    }));
    const part = ({ name }) => {
      const [width, meaning] = [PART_MEASURES[name], book.data.part_contents[name]];
      const toSites = () => goTo({ view: "sites", sites: { by: "line", width } });
      return [
        book.measures.includes(width) ? linkButton(name, toSites) : name,
        element("small", {}, meaning),
      ];
    };
    const columns = [
      { title: "", cell: ({ name }) => swatch(`part-${name}`) },
      { key: "name", title: "part", isText: true, isWide: true, cell: part },
      { key: "size", title: "resident", unit: humanBytes },
      { title: "share", cell: ({ size }) => (size === null ? "–" : percent(size, rss)) },
    ];
    const size = element("data", { value: rss }, humanBytes(rss));
    const title = element("h3", {}, `${when}: `, size, " resident");
    return [title.textContent, [title, ...tableOf(rows, columns, { sort: "-size" })]];
  }
}
