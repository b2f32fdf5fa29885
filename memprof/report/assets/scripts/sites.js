// Rows grouped by the function or the source line of their site.
"use strict";

const shortPlace = ({ file, line }) => placeText(baseName(file), line);

/** Returns a map from each id in the column `ids` to its rows. */
function groupRows(rows, ids) {
  const groups = new Map();
  for (let i = 0; i < rows.length; i++) {
    const members = groups.get(ids[rows[i]]);
    if (members) members.push(rows[i]);
    else groups.set(ids[rows[i]], [rows[i]]);
  }
  return groups;
}

/**
 * Describes one function or source line. A function is placed at its heaviest line. A line of a
 * template has several functions, and is named after the heaviest.
 */
function siteOf(book, by, rows, weights) {
  const { stacks } = book;
  const parts = groupRows(rows, stacks.siteIds[by === "line" ? "function" : "line"]);
  const [row] = d3.greatest(parts.values(), (some) => stacks.sum(weights, some));
  const id = stacks.siteIds[by][row];
  const functionOf = (some) => stacks.functions.get(stacks.siteIds.function[some[0]]);
  return {
    id,
    pick: term(by, id),
    rows,
    function: functionOf([row]),
    functions: by === "line" ? Array.from(parts.values(), functionOf) : [functionOf([row])],
    place: book.placeOf(row),
  };
}

/** Returns the sites of these rows, largest first. */
function sitesOf(book, by, rows, measure) {
  const weights = book.weights(measure);
  const groups = groupRows(rows, book.stacks.siteIds[by]);
  const sites = Array.from(groups.values(), (some) => ({
    ...siteOf(book, by, some, weights),
    weight: book.stacks.sum(weights, some),
  }));
  const nameOf = ({ function: { name }, place }) =>
    by === "line" && place.line ? placeText(place.file, place.line) : name;
  return sites.sort((a, b) => b.weight - a.weight || d3.ascending(nameOf(a), nameOf(b)));
}

/** Shows `file:line`. If that is too long it is cut at its start, so that the line stays. */
const placeElement = (place, remark = "") =>
  element(
    "span",
    { class: "place", title: place.file },
    element("bdi", {}, shortPlace(place) + remark),
  );

function siteElement(site, open) {
  const name = nameElement(site.function, site.functions.length - 1);
  const place = placeElement(site.place);
  return element("div", { class: "site" }, linkButton(name, open), place);
}

/** Returns the texts that a filter tests: what a site shows, and the full forms of that. */
const siteTexts = ({ functions, place }) => [
  ...functions.flatMap(({ name, short, own, module }) => [name, short, own, module]),
  placeText(place.file, place.line),
  shortPlace(place),
  place.file,
  baseName(place.file),
];
