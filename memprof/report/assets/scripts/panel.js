// The panel that opens a selection: its figures, sites, source, histograms and stacks.
"use strict";

const SITES_AT_ONCE = 8;

class Panel {
  #looksDifferent = changeDetector();

  constructor() {
    this.dialog = document.getElementById("panel");
    this.dialog.addEventListener("cancel", (event) => {
      event.preventDefault();
      openPanel({});
    });
    this.#closeOnBackdrop();
  }

  /** A click beside the panel closes it, unless it ends a text selection or a double click. */
  #closeOnBackdrop() {
    const { dialog } = this;
    let [pressed, firstClickIn] = [null, null];
    const filter = (event) => {
      const content = dialog.open && dialog.firstChild;
      if (event.detail <= 1) firstClickIn = content;
      else if (content !== firstClickIn) {
        // The first click replaced what this one was aimed at.
        event.preventDefault();
        event.stopPropagation();
      }
    };
    for (const type of ["mousedown", "click"]) addEventListener(type, filter, { capture: true });
    dialog.addEventListener("mousedown", (event) => (pressed = event.target));
    dialog.addEventListener("click", (event) => {
      if (event.target === dialog && pressed === dialog) openPanel({});
      pressed = null;
    });
  }

  show(open, book) {
    if (!this.#looksDifferent(open, book?.stacks?.mode)) return;
    const rows = book ? selectRows(book, open.pick) : [];
    if (!rows.length) return this.dialog.close();
    const width = book.measures.includes(open.width) ? open.width : "total_size";
    const close = element(
      "button",
      { type: "button", class: "close", onclick: () => openPanel({}) },
      "Close",
    );
    const wasOpen = this.dialog.open;
    this.dialog.replaceChildren(
      element("div", {}, close, panelParts(book, rows, { ...open, width })),
    );
    this.dialog.classList.toggle("wide", Boolean(wholeType(book, open.pick)));
    if (wasOpen) close.focus();
    else this.dialog.showModal();
    this.dialog.scrollTop = 0;
  }
}

/** A selection from the timeline is measured by what was live at its moment. */
function panelParts(wholeBook, rows, open) {
  const { pick } = open;
  const terms = Object.fromEntries(termsOf(pick));
  const moment = terms.then && momentOf(wholeBook.data, terms.then);
  const [book, width] = moment ? [bookAt(wholeBook, moment), "then_size"] : [wholeBook, open.width];
  const interest = (site) => -book.interest(site.rows, width);
  const lines = d3.sort(siteRows(book, "line", rows, width), interest);
  const functions = d3.sort(siteRows(book, "function", rows, width), interest);
  // A template's line lists its instances; anything else lists its lines.
  const [by, sites] = lines.length > 1 ? ["line", lines] : ["function", functions];
  const [type, isProfile] = [wholeType(book, pick), book.name === "profile"];
  const then = moment && sizeAt(book, moment, terms, rows);
  const thenText = moment && book.mark("then_size", rows) + humanBytes(then);
  const ownFacts = moment ? [[momentWords(book.data, moment), thenText, "then", then]] : [];
  const inGraph = { view: book.view, [book.view]: graphOf(book, open) };
  return [
    type ? typeTitle(type) : panelTitle(book, terms, lines, functions),
    element("p", { class: "terms" }, selectionWords(book, pick, rows)),
    factList([...(type ? typeFacts(type) : ownFacts), ...book.facts(rows)]),
    element(
      "p",
      { class: "actions" },
      linkButton("Show in the flame graph", () => goTo(inGraph)),
      !moment && calleesLink(book, open, rows),
    ),
    type && layoutSection(book, type),
    sites.length > 1 && siteSection(book, by, sites, open, width),
    sourceSection(book, lines, width),
    isProfile && !moment && holderSection(book, lines, width),
    isProfile && !type && book.stacks.columns.total_access_count && histogramSection(book, rows),
    moment ? liveStackSection(book, rows, then) : stackSection(book, rows, width),
  ];
}

/** Returns the flame graph's state for just this selection. The table of changes keeps its own. */
function graphOf(book, { pick, width }) {
  const { by, filter, sort, direction } = readState()[book.view];
  const table = book.name === "diff" ? { by, filter, sort } : {};
  return { ...table, direction, width, pick: pick === "all" ? "" : pick };
}

function selectionWords(book, pick, rows) {
  const words = describeTerms(book, pick, rows).join(" · ") || "everything";
  if (book.name === "profile") return `Contexts: ${words}`;
  return `${book.runs ? "Change per run" : "Change in share"}: ${words}`;
}

const titleElement = (content) => element("h2", { id: "panel-title" }, content);

/** Offers the full name, where the title may have cut it. */
const wholeName = (name, shown) =>
  (name !== shown || name.length > 30) &&
  element("details", { class: "whole" }, element("summary", {}, "Whole name"), name);

const typeTitle = (type) => [
  titleElement(typeName(type)),
  muted(placeText(type.file, type.line)),
  wholeName(type.type, type.scope + type.own),
];

/** Titles a selection with its function if it has just one, and otherwise with its count of lines. */
function panelTitle(book, terms, lines, functions) {
  const [site, isOneSite] = [lines[0], lines.length === 1 || functions.length === 1];
  const id = terms.calls ?? (terms.down ?? terms.up)?.split(".").at(-1);
  const isCaller = id !== undefined && !("line" in terms || "function" in terms);
  if (!isCaller && !isOneSite) return titleElement(plural(lines.length, "source line"));

  const named = isCaller ? book.stacks.functions.get(+id) : site.function;
  const others = isCaller ? 0 : functions.length - 1;
  const place = isCaller ? named.home || named.module : placeText(site.place.file, site.place.line);
  return [
    titleElement(nameElement(named, others)),
    muted(place + (others ? `, in ${plural(others + 1, "function")}` : "")),
    named.folded &&
      muted(
        `The linker folded its code with that of ${named.folded}, so these figures may be theirs.`,
      ),
    wholeName(named.name, named.short),
  ];
}

/** Returns a link from a function's own allocations to all those that pass through it. */
function calleesLink(book, open, rows) {
  const terms = termsOf(open.pick);
  if (terms.at(-1)[0] !== "function") return null;
  const pick = allOf(
    ...terms.slice(0, -1).map((pair) => term(...pair)),
    term("calls", terms.at(-1)[1]),
  );
  const wider = selectRows(book, pick);
  const text = `With callees: ${book.amount(wider, open.width)}`;
  return wider.length > rows.length && linkButton(text, () => openPanel({ ...open, pick }));
}

function siteSection(book, by, sites, open, width) {
  const narrow = (site) => openPanel({ ...open, pick: allOf(open.pick, site.pick) });
  const whole = d3.sum(sites, (site) => site.weight);
  const figures =
    book.name === "diff"
      ? changeColumns(book, width)
      : [
          { key: width, ...MEASURES[width] },
          { title: "share", isMinor: true, cell: (site) => shareCell(site.weight, whole) },
        ];
  const table = tableOf(sites, [siteColumn(by, narrow), ...figures], { batch: SITES_AT_ONCE });
  return [heading("Sites"), element("div", { class: "table" }, table)];
}
