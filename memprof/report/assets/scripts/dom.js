// Elements and the tooltip. Names from a profile only ever become text nodes.
"use strict";

const LONGEST_TITLE = 300; // characters of a name in a `title`, which no style can cut

/** `element("td", {class: "text", onclick}, "text", child)`; what is null or false is skipped. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else made.setAttribute(name, name === "title" ? clipped(value, LONGEST_TITLE) : value);
  }
  made.append(...children.flat(Infinity).filter(Boolean));
  return made;
}

const linkButton = (content, onclick) =>
  element("button", { type: "button", class: "link", onclick }, content);

const muted = (text) => element("p", { class: "muted" }, text);
const heading = (text) => element("h3", {}, text);
const swatch = (colour) => element("i", { class: "swatch", style: `background: var(--${colour})` });

/** A function's name on one line. Where room is short, its scope gives way to its own name. */
function nameElement({ scope, own, name }, others = 0) {
  return element(
    "span",
    { class: "name", title: name },
    scope && element("span", { class: "scope" }, scope),
    element("span", { class: "own" }, own),
    others && element("small", { title: plural(others, "more function") }, `+${others}`),
  );
}

/** A fact is a title and a text, and perhaps a key and the exact value. */
function factList(facts) {
  const fact = ([title, text, key, value]) =>
    element(
      "div",
      {},
      element("dt", {}, title),
      element("dd", { "data-key": key, "data-value": value }, text),
    );
  return element("dl", {}, facts.map(fact));
}

const themeColour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** From blue at -1 through neutral to orange at 1. A root makes small shares visible. */
function divergingColours() {
  const scale = d3.scaleSqrt([-1, 0, 1], ["cold", "notcold", "hot"].map(themeColour));
  return scale.interpolate(d3.interpolateLab);
}

/** `entries` are pairs of a colour's name and its meaning. */
const legendEntries = (entries) =>
  entries.map(([colour, text]) => element("span", {}, swatch(colour), text));

function showLegend(section, entries) {
  section.querySelector(".legend").replaceChildren(...legendEntries(entries));
}

/** A function that tells whether its arguments differ from those of its last call. */
function changeDetector() {
  let last;
  return (...values) => last !== (last = JSON.stringify(values));
}

const tooltip = {
  box: document.getElementById("tooltip"),

  fill(title, subtitles, facts) {
    const lines = subtitles.filter(Boolean).map(muted);
    this.box.replaceChildren(element("b", {}, title), ...lines, factList(facts));
    this.box.hidden = false;
  },

  moveTo(x, y) {
    const gap = 14;
    this.box.style.left = "0";
    const { width, height } = this.box.getBoundingClientRect();
    const top = y + gap + height < innerHeight ? y + gap : Math.max(0, y - height - 2 * gap);
    this.box.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - width - 2 * gap))}px`;
    this.box.style.top = `${top}px`;
  },

  hide() {
    this.box.hidden = true;
  },
};
