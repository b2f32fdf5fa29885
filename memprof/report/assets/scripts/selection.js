// A selection is a set of contexts. It is written as terms that must all hold, such as
// `only:cold,line:12`, so that a row, its link, its panel and its graph mean the same set.
"use strict";

const term = (kind, value) => `${kind}:${encodeURIComponent(value)}`;

/** Returns the intersection of selections. Empty ones are ignored. */
const allOf = (...picks) => [...new Set(picks.filter(Boolean).join(",").split(","))].join(",");

/** Returns the selection that a view's "Show" and "Process" controls make. */
const chosenIn = ({ only, program }) =>
  allOf(only && term("only", only), program && term("program", program));

const having = (rows, column, value) => rows.filter((row) => column?.[row] === +value);

/** For each kind of term: which of `rows` it keeps. `book` is a ProfileBook or a ChangeBook. */
const TERM_FILTERS = {
  all: (book, rows) => rows,
  only: ({ stacks }, rows, name) =>
    name === "hot"
      ? having(rows, stacks.columns.hotness, HOTNESS.indexOf(name))
      : having(rows, stacks.columns[name], 1),
  function: ({ stacks }, rows, id) => having(rows, stacks.siteIds.function, id),
  line: ({ stacks }, rows, id) => having(rows, stacks.siteIds.line, id),
  type: ({ stacks }, rows, id) => having(rows, stacks.columns.type, +id || -1),
  program: ({ stacks }, rows, id) => having(rows, stacks.columns.program, id),
  then(book, rows, text) {
    const moment = book.stacks.columns.history && momentOf(book.data, text);
    return rows.filter(moment ? liveAt(book, moment).mayBeLive : () => false);
  },
  calls: ({ stacks }, rows, id) => stacks.through(rows, new Set([+id])),
  match: ({ stacks }, rows, query) => stacks.through(rows, stacks.matching(query)),
  down: (book, rows, address) => alongPath(book.stacks, rows, address, false),
  up: (book, rows, address) => alongPath(book.stacks, rows, address, true),
  point: (book, rows, bounds) => rows.filter(withinPoint(book, bounds)),
};

function alongPath(stacks, rows, address, fromSite) {
  return address.split(".").reduce((left, id, depth) => {
    const ids = stacks.functionsAt(left, depth, fromSite);
    return left.filter((_, i) => ids[i] === +id && +id !== ENDS_HERE);
  }, rows);
}

/** Returns a selection's terms as `[kind, value]`. An invalid term gets no kind: it selects nothing. */
function termsOf(pick) {
  return (pick ? pick.split(",") : []).map((text) => {
    const [kind, value = ""] = text.split(":");
    try {
      return [kind, decodeURIComponent(value)];
    } catch {
      return ["", ""];
    }
  });
}

function selectRows(book, pick) {
  const keep = (rows, [kind, value]) =>
    Object.hasOwn(TERM_FILTERS, kind) ? TERM_FILTERS[kind](book, rows, value) : rows.slice(0, 0);
  return termsOf(pick).reduce(keep, book.stacks.rows);
}

/** Returns a phrase for each term. `rows` are the selection's, and must not be empty. */
function describeTerms(book, pick, rows) {
  const nameOf = (id) => clipped(book.stacks.functions.get(+id).own, 60);
  const lastOf = (address) => nameOf(address.split(".").at(-1));
  const wording = {
    all: () => "",
    only: (name) => document.querySelector(`option[value="${CSS.escape(name)}"]`)?.text,
    function: (id) => `in ${nameOf(id)}`,
    line: () => `at ${shortPlace(book.placeOf(rows[0]))}`,
    type: (id) => `of type ${clipped(book.data.types[id - 1].own, 60)}`,
    program: (id) => `in process ${clipped(book.data.process_names[+id], 60)}`,
    then: (text) => momentWords(book.data, momentOf(book.data, text)),
    calls: (id) => `through ${nameOf(id)}`,
    match: (query) => `through a match of “${clipped(query, 60)}”`,
    down: (address) => `under one path to ${lastOf(address)}`,
    up: (address) => (address.includes(".") ? "on one path from " : "in ") + lastOf(address),
    point: () => "at one point of the plot",
  };
  return termsOf(pick)
    .map(([kind, value]) => wording[kind](value))
    .filter(Boolean);
}
