// Connects the controls to the state. The theme is kept apart from the URL and the history.
"use strict";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const THEME_KEY = "memprof-theme";

const theme = {
  chosen: null,

  get current() {
    return this.chosen ?? (prefersDark.matches ? "dark" : "light");
  },

  /** A browser may deny a page its storage. Then the choice lasts as long as the page. */
  remember(use) {
    try {
      return use(localStorage);
    } catch {
      return null;
    }
  },

  toggle() {
    this.chosen = this.current === "dark" ? "light" : "dark";
    this.remember((storage) => storage.setItem(THEME_KEY, this.chosen));
    dispatchEvent(new Event("statechange"));
  },
};
theme.chosen = theme.remember((storage) => storage.getItem(THEME_KEY));

function showControls(state) {
  document.documentElement.dataset.theme = theme.current;
  const textContent = theme.current === "dark" ? "Light" : "Dark";
  Object.assign(document.getElementById("theme"), { hidden: false, textContent });
  for (const tab of document.querySelectorAll("nav button")) {
    const isCurrent = tab.dataset.view === state.view;
    tab.setAttribute("aria-current", isCurrent);
    document.getElementById(`view-${tab.dataset.view}`).hidden = !isCurrent;
  }
  for (const part of document.querySelectorAll("[data-mode]"))
    part.hidden = part.dataset.mode !== state.mode;
  d3.select("#through").property("checked", state.mode === "through");
  for (const control of document.querySelectorAll(".controls [name]")) {
    const value = state[viewOf(control)][control.name];
    if (control.type === "checkbox") control.checked = Boolean(value);
    else if (control.value !== value) control.value = value;
  }
}

/** For each control, the keys that lose their meaning when it changes. */
const RESET_BY = { direction: { zoom: "" }, width: { sort: "" }, process: { moment: "" } };

function listenToControls() {
  const on = (selector, type, handle) =>
    d3.selectAll(selector).on(type, (event) => handle(event.currentTarget, event));
  const set = (control, value, gesture) => {
    const { name } = control;
    const changesOf = (view) => {
      const resets = Object.entries(RESET_BY[name] ?? {}).filter(
        ([key]) => key in DEFAULT_STATE[view],
      );
      return [view, { ...Object.fromEntries(resets), [name]: value }];
    };
    // A process is chosen for every view that has the same control.
    const isShared = OPTIONAL_CHOICES.includes(name);
    const controls = isShared ? document.querySelectorAll(`[name="${name}"]`) : [control];
    changeState(Object.fromEntries(Array.from(controls, viewOf).map(changesOf)), gesture);
  };
  on("#theme", "click", () => theme.toggle());
  on("nav button", "click", (tab) => changeState({ view: tab.dataset.view }));
  on("#through", "change", ({ checked }) => switchMode(checked ? "through" : "direct"));
  on(".controls select", "change", (select) => set(select, select.value));
  on('.controls [type="checkbox"]', "change", (box) => set(box, box.checked ? "on" : ""));
  on('.controls [type="search"]', "input", (box) =>
    set(box, box.value, `${viewOf(box)}.${box.name}`),
  );
  on(".findings a, #rss a", "click", (link, event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return; // opens a new tab or window
    event.preventDefault();
    const changes = parseFragment(link.hash);
    if (changes.view) goTo(changes);
    else openPanel(changes.open);
  });
  addEventListener("keydown", (event) => {
    const near = event.target.closest?.(".graph") ?? document.querySelector(".view:not([hidden])");
    const search = near.querySelector('[type="search"]');
    if (event.key !== "/" || !search || event.target.type === "search") return;
    event.preventDefault();
    search.focus();
  });
}
