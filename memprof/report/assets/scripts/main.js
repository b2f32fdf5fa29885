// Ties the controls to the state, and the state to the views.
"use strict";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeOf = (state) =>
  ["light", "dark"].includes(state.theme) ? state.theme : prefersDark.matches ? "dark" : "light";

/** For each view, how to make its parts. They are made when it is first shown. */
function viewMakers(data, stacks, diffStacks) {
  const detailsLink = ({ id }) =>
    data.sites.function.some((row) => row.group === id)
      ? [linkButton("Open this function", () => changeState({ by: "function", site: String(id) }))]
      : [];
  return {
    flame: (section) => [
      new FlameGraph(section, stacks, new HotnessColouring(stacks), detailsLink),
    ],
    plot: (section) => [new LifetimePlot(section, stacks, data.thresholds)],
    sites: (section) => [
      new SortableTable(section, data.sites, siteColumns(data.total.total_size), {
        firstSort: "-total_size",
        ifEmpty: "No site allocates.",
      }),
    ],
    diff: (section) => [
      new FlameGraph(
        section,
        diffStacks,
        new ChangeColouring(diffStacks, data.changes.runs),
        () => [],
      ),
      new SortableTable(section, data.changes.rows, CHANGE_COLUMNS, {
        ifEmpty: "Nothing changed.",
      }),
    ],
  };
}

function showControls(state) {
  document.documentElement.dataset.theme = themeOf(state);
  const themeButton = document.getElementById("theme");
  Object.assign(themeButton, {
    hidden: false,
    textContent: themeOf(state) === "dark" ? "Light" : "Dark",
  });
  for (const tab of document.querySelectorAll("nav button")) {
    const isCurrent = tab.dataset.view === state.view;
    tab.setAttribute("aria-current", isCurrent);
    document.getElementById(`view-${tab.dataset.view}`).hidden = !isCurrent;
  }
  for (const control of document.querySelectorAll(".controls [name]")) {
    if (control.type === "checkbox") control.checked = Boolean(state[control.name]);
    else if (control.value !== state[control.name]) control.value = state[control.name];
  }
}

function listenToControls() {
  const on = (selector, type, handle) =>
    d3.selectAll(selector).on(type, (event) => handle(event.currentTarget, event));
  on("#theme", "click", () =>
    changeState({ theme: themeOf(readState()) === "dark" ? "light" : "dark" }),
  );
  on("nav button", "click", (tab) => changeState({ view: tab.dataset.view, zoom: "", sort: "" }));
  on(".controls select", "change", ({ name, value }) =>
    changeState({ [name]: value, ...(name === "direction" && { zoom: "" }) }),
  );
  on('.controls [type="checkbox"]', "change", ({ name, checked }) =>
    changeState({ [name]: checked ? "on" : "" }),
  );
  on('.controls [type="search"]', "input", ({ name, value }) =>
    changeState({ [name]: value }, { replace: true }),
  );
  on(".findings a", "click", (link, event) => {
    event.preventDefault();
    changeState({
      zoom: "",
      focus: "",
      ...Object.fromEntries(new URLSearchParams(link.hash.slice(1))),
    });
  });
  addEventListener("keydown", (event) => {
    const search = document.querySelector('.view:not([hidden]) [type="search"]');
    if (event.key !== "/" || !search || event.target.type === "search") return;
    event.preventDefault();
    search.focus();
  });
}

async function start() {
  showControls(readState());
  const stacksOf = async (name) => document.getElementById(name) && new Stacks(await unpack(name));
  const [data, stacks, diffStacks] = await Promise.all([
    unpack("data"),
    stacksOf("profile-stacks"),
    stacksOf("diff-stacks"),
  ]);
  const makers = viewMakers(data, stacks, diffStacks);
  const details = new DetailsPanel(data, stacks);
  const views = {};

  function render() {
    const state = readState();
    tooltip.hide();
    showControls(state);
    views[state.view] ??= makers[state.view](document.getElementById(`view-${state.view}`));
    for (const part of [...views[state.view], details]) part.show(state);
  }

  listenToControls();
  for (const type of ["statechange", "hashchange", "resize"]) addEventListener(type, render);
  prefersDark.addEventListener("change", render);
  render();
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  const failure = document.getElementById("failure");
  failure.textContent = `The graphs cannot be drawn (${error}). They need a browser from 2023 or later, and the whole file.`;
  failure.hidden = false;
  throw error;
});
