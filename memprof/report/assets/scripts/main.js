// Unpacks the data, and ties the state to the views.
"use strict";

/** Each view's parts. They are made when it is first shown. */
const VIEW_PARTS = {
  diff: [ChangeTable, FlameGraph],
  timeline: [Timeline],
  flame: [FlameGraph],
  sites: [SiteTable],
  types: [TypeTable],
  plot: [LifetimePlot],
};

/** Returns a function that gives the profile's or the comparison's book in a mode. */
async function openBooks() {
  const ifThere = (id) => document.getElementById(id) && unpack(id);
  const timelineIds = Array.from(document.querySelectorAll('[id^="timeline-"]'), ({ id }) => id);
  const [data, histograms, profile, diff, ...timelines] = await Promise.all(
    ["data", "histograms", "profile-stacks", "diff-stacks", ...timelineIds].map(ifThere),
  );
  Object.assign(data, { histograms, timelines });
  const books = {};
  return (name, mode) => {
    const [Book, packed] = name === "diff" ? [ChangeBook, diff] : [ProfileBook, profile];
    return (books[[Book.name, mode]] ??= packed && new Book(new Stacks(packed, mode), data));
  };
}

async function start() {
  showControls(readState());
  const bookOf = await openBooks();
  const panel = new Panel();
  const views = {};

  function render() {
    const state = readState();
    const { view, mode, open } = state;
    tooltip.hide();
    showControls(state);
    const section = document.getElementById(`view-${view}`);
    views[view] ??= VIEW_PARTS[view].map((Part) => new Part(section));
    for (const part of views[view]) part.show(state[view], bookOf(view, mode));
    panel.show(open, open.pick && bookOf(open.of, mode));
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
