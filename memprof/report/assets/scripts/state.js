// What is shown lives in the URL's fragment: a link, a reload and Back all restore it.
// Each view has keys of its own, such as `flame.zoom`; `open` has those of the panel.
"use strict";

const { firstMode, firstMeasure, firstChange } = document.body.dataset;
const GRAPH_STATE = {
  direction: "down",
  width: firstMeasure,
  pick: "", // a selection: see selection.js
  search: "",
  focus: "",
  zoom: "", // the functions from the root, joined by dots
};
const TABLE_STATE = {
  by: "function",
  width: firstMeasure,
  filter: "",
  sort: "", // a column, after a minus if descending
};
const DEFAULT_STATE = {
  view: document.querySelector("nav button").dataset.view,
  mode: firstMode,
  diff: { ...GRAPH_STATE, ...TABLE_STATE, width: firstChange },
  timeline: { by: "function", process: "0", moment: "" },
  resident: { process: "0", moment: "" },
  flame: { ...GRAPH_STATE, only: "", program: "" },
  sites: { ...TABLE_STATE, only: "", program: "" },
  holders: { at: "peak", zoom: "", filter: "", toggled: "", full: "" },
  types: { filter: "", sort: "" },
  plot: { only: "", program: "" },
  open: { pick: "", of: "profile", width: "total_size" },
};
// The keys whose control is absent when the profile offers no choice.
const OPTIONAL_CHOICES = ["process", "program"];

/** Returns the keys that a fragment names, in the shape of the state. */
function parseFragment(fragment) {
  const given = {};
  for (const [key, value] of new URLSearchParams(fragment.slice(1))) {
    const [part, name] = key.split(".");
    if (typeof DEFAULT_STATE[part] === "string") given[part] = value;
    else if (Object.hasOwn(DEFAULT_STATE, part) && Object.hasOwn(DEFAULT_STATE[part], name))
      (given[part] ??= {})[name] = value;
  }
  return given;
}

function withChanges(state, changes) {
  const changed = { ...state };
  for (const [part, value] of Object.entries(changes))
    changed[part] = typeof value === "string" ? value : { ...state[part], ...value };
  return changed;
}

/** Returns the state in the URL. A choice that this page does not offer becomes the default. */
function readState() {
  const state = withChanges(structuredClone(DEFAULT_STATE), parseFragment(location.hash));
  if (!document.getElementById(`view-${state.view}`)) state.view = DEFAULT_STATE.view;
  if (!["direct", "through"].includes(state.mode) || !document.getElementById("through"))
    state.mode = DEFAULT_STATE.mode;
  for (const select of document.querySelectorAll(".view select")) {
    const view = viewOf(select);
    const offered = Array.from(select.options, (option) => option.value);
    const wishes = [state, DEFAULT_STATE].map((each) => each[view][select.name]);
    state[view][select.name] = wishes.find((value) => offered.includes(value)) ?? offered[0];
  }
  for (const [view, defaults] of Object.entries(DEFAULT_STATE))
    for (const name of OPTIONAL_CHOICES.filter((key) => Object.hasOwn(defaults, key)))
      if (!document.querySelector(`#view-${view} [name="${name}"]`))
        state[view][name] = defaults[name];
  return state;
}

const viewOf = (part) => part.closest(".view").id.replace("view-", "");

/** Returns changes that also reset every other key of the views that they name. */
const afresh = (changes) =>
  Object.fromEntries(
    Object.keys(changes).map((part) => [part, withChanges(DEFAULT_STATE, changes)[part]]),
  );

/**
 * Writes changes to the URL, as a new entry of the history. Successive changes with the same
 * `gesture`, such as the letters of a search, share one entry.
 */
function changeState(changes, gesture = "") {
  const entries = Object.entries(withChanges(readState(), changes)).flatMap(([part, value]) =>
    typeof value === "string"
      ? [[part, value, DEFAULT_STATE[part]]]
      : Object.keys(value).map((key) => [`${part}.${key}`, value[key], DEFAULT_STATE[part][key]]),
  );
  const chosen = entries.filter(([, value, usual]) => value !== usual);
  const query = String(new URLSearchParams(chosen.map((entry) => entry.slice(0, 2))));
  const hash = `#${query.replaceAll("%3A", ":").replaceAll("%2C", ",")}`;
  const isSameEntry = hash === (location.hash || "#") || (gesture && history.state === gesture);
  try {
    history[isSameEntry ? "replaceState" : "pushState"](gesture, "", hash);
  } catch {
    location.hash = hash; // a sandboxed frame may not write its history
  }
  dispatchEvent(new Event("statechange"));
}

const openPanel = (open) => changeState(afresh({ open }));

/** Zooms and selections name frames of one mode, so a switch clears them. */
function switchMode(mode) {
  const unpicked = { pick: "", zoom: "" };
  changeState({ mode, flame: unpicked, diff: unpicked });
}

/** Scrolls to the view that a link names. Back, Forward and a reload keep their own position. */
function scrollToLinkedView() {
  const named = Object.keys(parseFragment(location.hash));
  const isFromOutside = history.state === null;
  if (isFromOutside && named.some((part) => part !== "mode" && part !== "open"))
    document.querySelector("nav").scrollIntoView();
}

/** Changes the state, then scrolls to the view and gives it the keyboard focus. */
function goTo(changes) {
  changeState(afresh({ open: {}, ...changes }));
  const section = document.getElementById(`view-${changes.view}`);
  const target = changes.view === "diff" ? section.querySelector(".graph") : null;
  (target ?? document.querySelector("nav")).scrollIntoView();
  const root = section.querySelector('.flame [tabindex="0"]');
  root?.focus({ preventScroll: true });
  tooltip.hide();
}
