// The panel for a site or a context: figures, source lines, access histograms and stacks.
"use strict";

const STACKS_AT_ONCE = 20;
const LINES_SHOWN = 5;

function figureFacts(row) {
  const facts = [
    ["bytes", humanBytes, row.total_size],
    ["with callees", humanBytes, row.cumulative_size],
    ["allocations", humanCount, row.alloc_count],
    ["accesses", humanCount, row.total_access_count],
    ["mean lifetime", humanTime, row.mean_lifetime],
    ["accesses/byte/s", humanCount, row.lifetime_access_density],
    ["hotness", String, HOTNESS_TITLES[row.hotness]],
  ];
  return facts
    .filter(([, , value]) => value !== undefined)
    .map(([name, unit, value]) => [name, orDash(unit, value)]);
}

class DetailsPanel {
  constructor(data, stacks) {
    Object.assign(this, { data, stacks, dialog: document.getElementById("details") });
    this.dialog.addEventListener("click", (event) => event.target === this.dialog && this.#leave());
    this.dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      this.#leave();
    });
  }

  show(state) {
    const look = JSON.stringify([state.by, state.site, state.context, state.only]);
    if (look === this.look) return;
    this.look = look;
    const isContext = /^\d+$/.test(state.context) && +state.context < this.stacks.rows.length;
    const parts = isContext ? this.#context(+state.context) : state.site && this.#site(state);
    if (!parts) return this.dialog.close();
    const close = element(
      "button",
      { type: "button", class: "close", onclick: () => this.#leave() },
      "Close",
    );
    this.dialog.replaceChildren(element("div", {}, close, ...parts));
    if (!this.dialog.open) this.dialog.showModal();
  }

  #leave() {
    changeState({ site: "", context: "" });
  }

  #context(row) {
    const { name, file, line } = this.stacks.describe(this.stacks.site(row));
    return [
      this.#heading(name, placeText(file, line), this.stacks.figures(row)),
      this.#sources([row]),
      element("h3", {}, "Stack"),
      this.#stack(row),
    ];
  }

  #site({ by, site, only }) {
    const { stacks } = this;
    const chosen = stacks.only(only);
    const own = chosen.filter((row) => stacks.groups[by][stacks.site(row)] === +site);
    const rows = own.length || by === "line" ? own : stacks.through(chosen, (id) => id === +site);
    const listed = this.data.sites[by].find((row) => row.group === +site);
    if (!listed && !own.length) return null;
    const { name, file, line } = listed ?? stacks.describe(stacks.site(own[0]));
    const title = listed?.function ?? name;
    const search = { view: "flame", search: `"${title}"`, focus: "on", zoom: "", site: "" };
    const size = humanBytes(stacks.sum(stacks.columns.total_size, rows));
    const count = plural(stacks.sum(stacks.columns.contexts, rows), "context");
    const kind = only ? ` (${document.querySelector(`option[value="${only}"]`).text} only)` : "";
    return [
      this.#heading(title, file ? placeText(file, line) : listed?.module, listed ?? {}),
      linkButton("Show in the flame graph", () => changeState(search)),
      own.length ? [this.#sources(own), this.#histograms(own)].flat() : [],
      element("h3", {}, `Stacks${own.length ? "" : " through it"}${kind}: ${count}, with ${size}`),
      this.#stackList(d3.sort(rows, (row) => -stacks.columns.total_size[row])),
    ];
  }

  #heading(name, place, figures) {
    return [
      element("h2", { id: "details-title" }, name),
      muted(place),
      factList(figureFacts(figures)),
    ];
  }

  /** The lines of these rows' sites, each with its bytes, largest first. */
  #lines(rows) {
    const { stacks } = this;
    const size = (some) => stacks.sum(stacks.columns.total_size, some);
    return d3.sort(
      d3.rollup(rows, size, (row) => stacks.groups.line[stacks.site(row)]),
      ([, bytes]) => -bytes,
    );
  }

  #sources(rows) {
    const { sources } = this.data;
    if (!sources) return [];
    const lines = this.#lines(rows);
    const quoted = lines.filter(([line]) => sources[line]).slice(0, LINES_SHOWN);
    const rest = lines.length - quoted.length;
    return [
      element("h3", {}, "Source"),
      quoted.map(([line, bytes]) => sourceFigure(sources[line], bytes)),
      !quoted.length && muted("Not at hand when this page was written; see --source-dir."),
      quoted.length &&
        rest &&
        muted(`And ${plural(rest, "more line")}; the table lists source lines too.`),
    ];
  }

  #histograms(rows) {
    const { histograms } = this.data;
    const figures = this.#lines(rows)
      .slice(0, LINES_SHOWN)
      .flatMap(([line]) => histograms[line] ?? []);
    const why = Object.keys(histograms).length
      ? "The page holds none for this site; memprof top --offsets lists all."
      : "The profile has none; memprof flags --histogram tells how to build for one.";
    return [
      element("h3", {}, "Access histogram"),
      figures.length ? figures.map(histogramFigure) : muted(why),
    ];
  }

  #stackList(rows) {
    const list = element("div", { class: "stacks" });
    const extend = () => {
      const shown = list.children.length;
      list.append(
        ...rows
          .slice(shown, shown + STACKS_AT_ONCE)
          .map((row, i) => this.#stackEntry(row, !shown && !i)),
      );
      if (shown) list.children[shown].firstChild.focus();
      more.hidden = list.children.length === rows.length;
    };
    const more = linkButton("Show more", extend);
    extend();
    return [list, more];
  }

  #stackEntry(row, isOpen) {
    const { total_size: size, alloc_count: count, hotness } = this.stacks.figures(row);
    const callers = this.stacks
      .framesFromSite(row)
      .slice(1, 9)
      .map((frame) => ` ← ${this.stacks.describe(frame).short}`);
    const summary = element(
      "summary",
      {},
      element("b", {}, element("data", { value: size }, humanBytes(size))),
      ` in ${plural(count, "block")}${hotness === "unknown" ? "" : `, ${HOTNESS_TITLES[hotness]}`}`,
      element("span", { class: "muted" }, callers),
    );
    return element("details", { open: isOpen }, summary, this.#stack(row));
  }

  #stack(row) {
    const entry = (frame) => {
      const { name, short, file, line, inline } = this.stacks.describe(frame);
      const place = ` ${placeText(baseName(file), line)}${inline ? ", inlined" : ""}`;
      return element(
        "li",
        {},
        element("span", { title: name }, short),
        element("span", { class: "muted", title: file }, place),
      );
    };
    return element("ol", { class: "stack" }, this.stacks.framesFromSite(row).map(entry));
  }
}

function sourceFigure({ path, line, first, lines }, bytes) {
  const row = (text, i) =>
    element(first + i === line ? "mark" : "span", { "data-line": first + i }, text);
  const caption = element("figcaption", {}, `${placeText(path, line)} · ${humanBytes(bytes)}`);
  return element("figure", {}, caption, element("pre", {}, lines.map(row)));
}

function histogramFigure({ line, counts, bar_size: step, max_size: size, alloc_count: blocks }) {
  const [width, left, bottom] = [710, 44, 90];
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
        `offsets ${i * step} to ${Math.min(size, (i + 1) * step) - 1}: ${fixed(count, 0)}`,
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
    .call(d3.axisLeft(y).tickValues(y.domain()).tickFormat(humanCount));
  const caption =
    `${line ? `Line ${line}: ` : ""}${plural(blocks, "block")} of up to ${humanBytes(size)}. ` +
    `A bar is the accesses to ${humanBytes(step)} at an offset; blue is none.`;
  return element("figure", {}, element("figcaption", {}, caption), svg.node());
}
