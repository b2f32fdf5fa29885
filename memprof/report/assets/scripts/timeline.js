// Memory over time, and what was live at one moment of it.
"use strict";

/** The sites that report/timeline.py kept, largest first, each with its bytes at every sample. */
function liveSeries({ process, columns }, mode, by) {
  const { length } = process.times;
  return (process.sites[`${mode}.${by}`] ?? []).map((id, row) => {
    const steps = columns[`${mode}.${by}`].subarray(row * length, (row + 1) * length);
    return { id, sizes: d3.cumsum(steps, (step) => (step % 2 ? -(step + 1) / 2 : step / 2)) };
  });
}

/** For the panel of a site that was opened at a moment: its live bytes then. */
function momentFacts({ data, stacks: { mode } }, { moment }, terms) {
  const [number, sample] = moment.split(".").map(Number);
  const [timeline, by] = [moment && data.timelines[number], "line" in terms ? "line" : "function"];
  const site = timeline && liveSeries(timeline, mode, by).find(({ id }) => id === +terms[by]);
  if (site?.sizes?.[sample] === undefined) return [];
  const { times, pid } = timeline.process;
  const title = `live at ${humanTime(times[sample])}${data.processes > 1 ? ` in process ${pid}` : ""}`;
  return [[title, humanBytes(site.sizes[sample]), "then", site.sizes[sample]]];
}

class Timeline {
  #looksDifferent = changeDetector();
  #listsOther = changeDetector();

  constructor(section) {
    const [chart, list] = [".chart", ".moment"].map((name) => section.querySelector(name));
    Object.assign(this, { section, chart, list });
    const sampleAt = (event) =>
      d3.bisectCenter(this.process.times, this.x.invert(d3.pointer(event, chart)[0]));
    chart.addEventListener("mousemove", (event) => this.#point(sampleAt(event)));
    chart.addEventListener("mouseleave", () => this.#point(this.held));
    chart.addEventListener("click", (event) => this.#hold(sampleAt(event)));
    chart.addEventListener("keydown", (event) => this.#press(event));
  }

  show({ by, process: number, moment }, book) {
    const { mode } = book.stacks;
    const width = this.chart.clientWidth;
    if (this.#looksDifferent(by, number, mode, width)) {
      const timeline = book.data.timelines[number];
      Object.assign(this, { book, by, number, mode, process: timeline.process });
      this.#draw(liveSeries(timeline, mode, by), width);
    }
    const sizes = this.process.live_sizes;
    this.held = moment && sizes[+moment] !== undefined ? +moment : d3.maxIndex(sizes);
    this.#point(this.held);
  }

  #draw(series, width) {
    const { book, by, process } = this;
    const groups = groupRows(book.stacks.rows, book.stacks.siteIds[by]);
    const measure = book.measures.includes("peak_size") ? "peak_size" : "total_size";
    this.sites = series.map(({ id, sizes }, rank) => ({
      ...siteOf(book, by, groups.get(id), measure),
      sizes,
      rank,
    }));
    const bands = series.slice(0, BANDS).map(({ sizes }) => sizes);
    const [svg, x] = timelineChart(process, bands, width);
    this.x = x;
    this.cursor = svg
      .append("line")
      .attr("class", "cursor")
      .attr("y1", CHART.rssTop)
      .attr("y2", CHART.bottom);
    this.chart.replaceChildren(svg.node());
    this.chart.setAttribute("aria-valuemax", process.times.length - 1);
    this.section.querySelector(".about").textContent =
      `${process.name} ${process.ending} after ${humanTime(process.times.at(-1) ?? 0)}.`;
  }

  #hold(sample) {
    changeState({ timeline: { moment: String(sample) } }, "moment");
  }

  #press(event) {
    const last = this.process.times.length - 1;
    const step = {
      ArrowLeft: -1,
      ArrowRight: 1,
      PageUp: -10,
      PageDown: 10,
      Home: -last,
      End: last,
    }[event.key];
    if (step === undefined || event.altKey || event.metaKey) return;
    event.preventDefault();
    this.#hold(Math.max(0, Math.min(last, this.held + step)));
  }

  #point(sample) {
    const { times, live_sizes: sizes, rss } = this.process;
    if (!times.length) return this.list.replaceChildren(muted("No sample was taken."));
    this.cursor.attr("x1", this.x(times[sample])).attr("x2", this.x(times[sample]));
    if (!this.#listsOther(sample, this.by, this.number, this.mode)) return;
    const when = `At ${humanTime(times[sample])}`;
    const live = element("data", { value: sizes[sample] }, humanBytes(sizes[sample]));
    const resident = element("small", {}, `RSS ${orDash(humanBytes, rss[sample])}`);
    this.chart.setAttribute("aria-valuenow", sample);
    this.chart.setAttribute("aria-valuetext", `${when}, ${live.textContent} live`);
    this.list.replaceChildren(
      element("h3", {}, `${when}: `, live, " live ", resident),
      ...this.#table(sample),
    );
  }

  #table(sample) {
    const { charged, live_sizes: sizes } = this.process;
    if (!charged) return [muted("The merge had no room for this process's sites over time.")];
    const then = this.sites.map((site) => ({ ...site, then: site.sizes[sample] }));
    const live = d3.sort(
      then.filter((site) => site.then > 0),
      (site) => -site.then,
    );
    const listed = live.slice(0, this.book.data.listed_sites);
    const rest = [
      { text: "all other sites", then: charged[sample] - d3.sum(listed, (site) => site.then) },
      {
        text: "in no context of this page",
        then: sizes[sample] - charged[sample],
        isOutside: true,
      },
    ];
    const isPeak = sizes[sample] === this.process.peak_size;
    const width = isPeak ? "peak_size" : sample === sizes.length - 1 ? "live_size" : "total_size";
    const open = ({ pick }) => openPanel({ pick, width, moment: `${this.number}.${sample}` });
    const name = (site) => site.text ?? siteElement(site, () => open(site));
    const columns = [
      { title: "", cell: (site) => !site.isOutside && swatch(bandColour(site.rank)) },
      { title: "site", isText: true, isWide: true, cell: name },
      { key: "then", title: "live", unit: humanBytes },
      { title: "share", cell: (site) => percent(site.then, sizes[sample]) },
    ];
    return tableOf([...listed, ...rest.filter((row) => row.then > 0)], columns, {});
  }
}
