// What is shown lives in the URL's fragment: a link, a reload and Back all restore it.
// Each view has keys of its own, such as `flame.zoom`; `open` has those of the panel.
"use strict";

const GRAPH_STATE = {
  direction: "down",
  width: "total_size",
  pick: "", // a selection: see selection.js
  search: "",
  focus: "",
  zoom: "", // the functions from the root, joined by dots
};
const TABLE_STATE = {
  by: "function",
  width: "total_size",
  filter: "",
  sort: "", // a column, after a minus if descending
};
const DEFAULT_STATE = {
  view: document.querySelector("nav button").dataset.view,
  mode: document.body.dataset.firstMode,
  diff: { ...GRAPH_STATE, ...TABLE_STATE },
  timeline: { by: "function", process: "0", moment: "" },
  flame: { ...GRAPH_STATE, only: "" },
  sites: { ...TABLE_STATE, only: "" },
  types: { filter: "", sort: "" },
  plot: { only: "" },
  open: { pick: "", of: "profile", width: "total_size", moment: "" },
};

/** The keys that a fragment names, in the shape of the state. */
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

/** What the page does not offer becomes the default. */
function readState() {
  const state = withChanges(structuredClone(DEFAULT_STATE), parseFragment(location.hash));
  if (!document.getElementById(`view-${state.view}`)) state.view = DEFAULT_STATE.view;
  if (!["direct", "through"].includes(state.mode) || !document.getElementById("through"))
    state.mode = DEFAULT_STATE.mode;
  for (const select of document.querySelectorAll(".view select")) {
    const view = viewOf(select);
    if (![...select.options].some((option) => option.value === state[view][select.name]))
      state[view][select.name] = DEFAULT_STATE[view][select.name];
  }
  return state;
}

const viewOf = (part) => part.closest(".view").id.replace("view-", "");

/** Changes that also reset every other key of the views that they name. */
const afresh = (changes) =>
  Object.fromEntries(
    Object.keys(changes).map((part) => [part, withChanges(DEFAULT_STATE, changes)[part]]),
  );

/**
 * Each change is an entry of the history. But changes in a row that belong to one `gesture`, such
 * as the letters of a search, share one.
 */
function changeState(changes, gesture = null) {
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

/** Changes the state, and brings the view that it leads to before the eye and the keyboard. */
function goTo(changes) {
  changeState(afresh({ open: {}, ...changes }));
  const section = document.getElementById(`view-${changes.view}`);
  const target = changes.view === "diff" ? section.querySelector(".graph") : null;
  (target ?? document.querySelector("nav")).scrollIntoView();
  const root = section.querySelector('.flame [tabindex="0"]');
  root?.focus({ preventScroll: true });
  tooltip.hide();
}
