// Elements and the tooltip. Names from a profile only ever become text nodes.
"use strict";

const LONGEST_TITLE = 300; // characters of a name in a `title`, which no style can cut

/** `element("td", {class: "text", onclick}, "text", child)`; null and false are skipped. */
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
const cssColour = (name) => `var(--${name})`;
const swatch = (colour) =>
  element("i", { class: "swatch", style: `background: ${cssColour(colour)}` });

/** Returns a pale colour that depends only on `text`; grey if there is none. */
function tintFor(text) {
  const hash = d3.sum(text || "", (letter) => letter.codePointAt(0));
  const name = text ? bandColour(hash % BANDS) : "notcold-mark";
  return `color-mix(in oklab, ${cssColour(name)} 40%, var(--card))`;
}

/** Whether this is the second click of a double click, whose target may have moved by now. */
const isRepeatedClick = (event) => event.detail > 1;

/**
 * Shows a function's or a type's name on one line; if that is too long, its scope is cut first.
 * After it comes the count of `others` on the same source line, or what tells it from similar names.
 */
function nameElement({ scope, own, name, variant }, others = 0) {
  return element(
    "span",
    { class: "name", title: name },
    scope && element("span", { class: "scope" }, scope),
    element("span", { class: "own" }, own),
    others && element("small", { title: plural(others, "more function") }, `+${others}`),
    !others && variant && element("small", { class: "variant" }, variant),
  );
}

/** Each fact is `[title, text]`, or `[title, text, key, exact value]`. */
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

/** Returns a scale from blue at -1 to orange at 1. Its square root makes small shares visible. */
function divergingColours() {
  const scale = d3.scaleSqrt([-1, 0, 1], ["cold", "notcold", "hot"].map(themeColour));
  return scale.interpolate(d3.interpolateLab);
}

/** `entries` are pairs of a colour's name and its meaning. */
const legendEntries = (entries) =>
  entries.map(([colour, text]) => element("span", {}, colour && swatch(colour), text));

function showLegend(section, entries) {
  section.querySelector(".legend").replaceChildren(...legendEntries(entries));
}

/** Returns a function that tells whether its arguments differ from those of its last call. */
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
