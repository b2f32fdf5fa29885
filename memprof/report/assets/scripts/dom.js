// Elements and the tooltip. Names from a profile only ever become text nodes.
"use strict";

/** `element("td", {class: "text", onclick}, "text", child)`; what is null or false is skipped. */
function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) made.addEventListener(name.slice(2), value);
    else if (value !== null && value !== undefined && value !== false)
      made.setAttribute(name, value);
  }
  made.append(...children.flat(2).filter(Boolean));
  return made;
}

const linkButton = (text, onclick, title) =>
  element("button", { type: "button", class: "link", onclick, title }, text);

const muted = (text) => element("p", { class: "muted" }, text);

function factList(facts) {
  const fact = ([name, text]) =>
    element("div", {}, element("dt", {}, name), element("dd", {}, text));
  return element("dl", {}, facts.map(fact));
}

const themeColour = (name) =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** `entries` are pairs of a colour's name and its meaning. */
function showLegend(section, entries) {
  const entry = ([colour, text]) =>
    element("span", {}, element("i", { style: `background: var(--${colour})` }), text);
  section.querySelector(".legend").replaceChildren(...entries.map(entry));
}

const tooltip = {
  box: document.getElementById("tooltip"),

  fill(title, subtitle, facts) {
    this.box.replaceChildren(element("b", {}, title), muted(subtitle), factList(facts));
    this.box.hidden = false;
  },

  moveTo(x, y) {
    const gap = 14;
    this.box.style.left = "0";
    const { width, height } = this.box.getBoundingClientRect();
    this.box.style.left = `${Math.max(0, Math.min(x + gap, innerWidth - width - 2 * gap))}px`;
    this.box.style.top = `${y + gap + height < innerHeight ? y + gap : Math.max(0, y - height - 2 * gap)}px`;
  },

  hide() {
    this.box.hidden = true;
  },
};
