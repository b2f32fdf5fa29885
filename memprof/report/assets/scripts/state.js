// The view, which lives in the URL's fragment: a link, a reload and Back all restore it.
"use strict";

const DEFAULT_STATE = {
  view: document.getElementById("view-diff") ? "diff" : "flame",
  theme: "",
  direction: "down",
  width: "total_size",
  only: "",
  search: "",
  focus: "",
  zoom: "", // the functions from the root, joined by dots
  by: "function",
  filter: "",
  sort: "", // a column, after a minus if descending
  site: "",
  context: "",
};

function readState() {
  const given = new URLSearchParams(location.hash.slice(1));
  const state = { ...DEFAULT_STATE };
  for (const key of Object.keys(state)) state[key] = given.get(key) ?? state[key];
  if (!document.getElementById(`view-${state.view}`)) state.view = DEFAULT_STATE.view;
  for (const key of ["direction", "width", "only", "by"]) {
    const selector = `select[name="${key}"]`;
    const select =
      document.querySelector(`#view-${state.view} ${selector}`) ?? document.querySelector(selector);
    if (![...select.options].some((option) => option.value === state[key]))
      state[key] = DEFAULT_STATE[key];
  }
  return state;
}

/** Typing replaces the history's last entry; every other change adds one. */
function changeState(changes, { replace = false } = {}) {
  const entries = Object.entries({ ...readState(), ...changes });
  const hash = `#${new URLSearchParams(entries.filter(([key, value]) => value !== DEFAULT_STATE[key]))}`;
  try {
    history[replace ? "replaceState" : "pushState"](null, "", hash);
  } catch {
    location.hash = hash; // a sandboxed frame may not write its history
  }
  dispatchEvent(new Event("statechange"));
}
