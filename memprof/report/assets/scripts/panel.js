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

  /** Not at the end of a text selection, and not for the second half of a double click. */
  #closeOnBackdrop() {
    const { dialog } = this;
    let [pressed, firstClickIn] = [null, null];
    const filter = (event) => {
      const content = dialog.open && dialog.firstChild;
      if (event.detail <= 1) firstClickIn = content;
      else if (content !== firstClickIn) {
        // What it was aimed at has gone.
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

function panelParts(book, rows, open) {
  const { pick, width } = open;
  const terms = Object.fromEntries(termsOf(pick));
  const interest = (site) => -book.interest(site.rows, width);
  const lines = d3.sort(siteRows(book, "line", rows, width), interest);
  const functions = d3.sort(siteRows(book, "function", rows, width), interest);
  // A template's line lists its instances; anything else lists its lines.
  const [by, sites] = lines.length > 1 ? ["line", lines] : ["function", functions];
  const type = wholeType(book, pick);
  const inGraph = { view: book.view, [book.view]: graphOf(book, open) };
  return [
    type ? typeTitle(type) : panelTitle(book, terms, lines, functions),
    element("p", { class: "terms" }, selectionWords(book, pick, rows)),
    factList([...(type ? typeFacts(type) : momentFacts(book, open, terms)), ...book.facts(rows)]),
    element(
      "p",
      { class: "actions" },
      linkButton("Show in the flame graph", () => goTo(inGraph)),
      calleesLink(book, open, rows),
    ),
    type && layoutSection(book, type),
    sites.length > 1 && siteSection(book, by, sites, open),
    sourceSection(book, lines, width),
    book.name === "profile" && !type && histogramSection(book, rows),
    stackSection(book, rows, width),
  ];
}

/** The graph's state that shows just this selection. The table beside it stays as it is. */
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

/** For a name that the title may have cut. */
const wholeName = (name, shown) =>
  (name !== shown || name.length > 30) &&
  element("details", { class: "whole" }, element("summary", {}, "Whole name"), name);

const typeTitle = (type) => [
  titleElement(typeName(type)),
  muted(placeText(type.file, type.line)),
  wholeName(type.type, type.scope + type.own),
];

/** A selection goes by the function that it names or holds, and otherwise by its count of lines. */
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

/** From a function's own allocations to all that pass through it. */
function calleesLink(book, open, rows) {
  const terms = termsOf(open.pick);
  if (terms.at(-1)[0] !== "function") return null;
  const pick = allOf(
    ...terms.slice(0, -1).map((pair) => term(...pair)),
    term("calls", terms.at(-1)[1]),
  );
  const wider = selectRows(book, pick);
  const text = `With callees: ${book.amount(wider, open.width)}`;
  return (
    wider.length > rows.length && linkButton(text, () => openPanel({ ...open, pick, moment: "" }))
  );
}

function siteSection(book, by, sites, open) {
  const { width } = open;
  const narrow = (site) => openPanel({ ...open, pick: allOf(open.pick, site.pick), moment: "" });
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
