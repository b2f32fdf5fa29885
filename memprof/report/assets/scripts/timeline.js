// The heap over time: live bytes stacked by site, with the RSS in a strip above.
"use strict";

const TIMELINE = { rssTop: 20, rssBottom: 66, top: 100, bottom: 360 };
const BANDS = 7; // sites that have a colour of their own

const bandColour = (rank) => (rank < BANDS ? `band-${rank}` : "unknown");

/** `bands` are the sizes of the stacked sites. Returns the chart and its scale of time. */
function timelineChart(process, bands, width, mark) {
  const { times, charged, live_sizes: sizes, peak_size: peak, peak_time: peakTime } = process;
  const [svg, x] = timeChart(times.at(-1), width, TIMELINE.bottom);
  const xs = times.map(x);
  const caption = (text, y) =>
    svg.append("text").text(text).attr("x", CHART_MARGIN.left).attr("y", y);
  const line = (name, y, values) => {
    const shape = d3.line((_, i) => xs[i], y).defined((value) => value !== null);
    svg.append("path").attr("class", name).attr("d", shape(values));
  };

  const mostRss = d3.max(process.rss);
  const rssText = `RSS, up to ${humanBytes(mostRss ?? 0)}`;
  caption(mostRss ? rssText : "RSS was not recorded", TIMELINE.rssTop - 7);
  if (mostRss)
    line("rss", byteAxis(svg, mostRss, [TIMELINE.rssBottom, TIMELINE.rssTop], 2), process.rss);

  caption("Live bytes", TIMELINE.top - 9);
  const y = byteAxis(svg, Math.max(peak, d3.max(sizes)), [TIMELINE.bottom, TIMELINE.top], 5);
  drawBands(svg, xs, y, [["unknown", charged ?? sizes]]);
  drawBands(
    svg,
    xs,
    y,
    bands.map((own, rank) => [bandColour(rank), own]),
  );
  line("whole", y, sizes);
  markPeak(svg, x(peakTime), y(peak), `peak ${mark}${humanBytes(peak)} at ${humanTime(peakTime)}`);
  return [svg, x];
}

class Timeline {
  #looksDifferent = changeDetector();

  constructor(section) {
    this.section = section;
    this.cursor = new MomentCursor(section, (sample) => this.#describe(sample));
  }

  show({ by, process: number, moment }, book) {
    const width = this.cursor.chart.clientWidth;
    if (this.#looksDifferent(by, number, book.stacks.mode, width)) {
      const timeline = book.data.timelines[number];
      const mark = book.mark("peak_size", []);
      Object.assign(this, { book, by, number, mark, timeline, process: timeline.process });
      this.#draw(width);
    }
    this.cursor.show(moment);
  }

  #draw(width) {
    const { book, by, process, section } = this;
    const groups = groupRows(book.stacks.rows, book.stacks.siteIds[by]);
    this.series = liveSeries(this.timeline, book.stacks.mode, by).map((site, rank) => ({
      ...site,
      rank,
      rows: groups.get(site.id),
    }));
    const coloured = this.series.slice(0, BANDS);
    const entry = ({ rows, rank }) => {
      const site = siteOf(book, by, rows, book.weights("total_size"));
      const name = clipped(site.function.own.replace(/(.)\(.*/, "$1"), 32);
      const detail = by === "line" ? shortPlace(site.place) : site.function.variant;
      return [bandColour(rank), detail ? `${name} (${detail})` : name];
    };
    showLegend(section, [...coloured.map(entry), ["unknown", "all other sites"]]);
    section.querySelector(".about").textContent = endingWords(process);
    if (!process.times.length) return this.cursor.detach("No sample was taken.");
    const bands = coloured.map(({ sizes }) => sizes);
    const [svg, x] = timelineChart(process, bands, width, this.mark);
    this.cursor.attach(svg, x, process.times, d3.maxIndex(process.live_sizes));
  }

  #describe(sample) {
    const { times, live_sizes: sizes, rss } = this.process;
    const when = `${sample === this.cursor.peak ? "At the peak," : "At"} ${humanTime(times[sample])}`;
    const live = element("data", { value: sizes[sample] }, this.mark + humanBytes(sizes[sample]));
    const resident = element("small", {}, `RSS ${orDash(humanBytes, rss[sample])}`);
    const title = element("h3", {}, `${when}: `, live, " live ", resident);
    return [`${when}, ${live.textContent} live`, [title, ...this.#table(sample)]];
  }

  #table(sample) {
    const { book, by, timeline } = this;
    const { charged, live_sizes: sizes } = this.process;
    if (!charged) return [muted("The merge kept only this process's totals, not its sites.")];
    const { weights } = liveAt(book, { timeline, sample });
    const live = this.series.filter((site) => site.sizes[sample] > 0);
    const listed = d3
      .sort(live, (site) => -site.sizes[sample])
      .slice(0, book.data.listed_sites)
      .map((site) => ({
        ...siteOf(book, by, site.rows, weights),
        rank: site.rank,
        then: site.sizes[sample],
      }));
    const rest = [
      { text: "all other sites", then: charged[sample] - d3.sum(listed, (site) => site.then) },
      {
        text: "outside this page's stacks",
        then: sizes[sample] - charged[sample],
        isOutside: true,
      },
    ];
    const isPeak = sample === this.cursor.peak;
    const width = isPeak ? "peak_size" : sample === sizes.length - 1 ? "live_size" : "total_size";
    const open = ({ pick }) =>
      openPanel({ pick: allOf(term("then", `${this.number}.${sample}`), pick), width });
    const name = (site) => site.text ?? siteElement(site, () => open(site));
    const columns = [
      { title: "", cell: (site) => !site.isOutside && swatch(bandColour(site.rank)) },
      { title: "site", isText: true, isWide: true, cell: name },
      { key: "then", title: "live", unit: (size) => this.mark + humanBytes(size) },
      { title: "share", cell: (site) => percent(site.then, sizes[sample]) },
    ];
    return tableOf([...listed, ...rest.filter((row) => row.then > 0)], columns, {});
  }
}
