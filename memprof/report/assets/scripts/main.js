// Unpacks the data, and connects the state to the views.
"use strict";

/** Each view's parts. They are made when it is first shown. */
const VIEW_PARTS = {
  diff: [ChangeTable, FlameGraph],
  timeline: [Timeline],
  resident: [ResidentView],
  flame: [FlameGraph],
  sites: [SiteTable],
  holders: [HolderView],
  types: [TypeTable],
  plot: [LifetimePlot],
};

/**
 * Returns a function that gives a book by its name and the mode. A book computes the figures of any
 * rows: a ProfileBook those of the profile, and a ChangeBook those of the comparison.
 */
async function openBooks() {
  const ifThere = (id) => document.getElementById(id) && unpack(id);
  const timelineIds = Array.from(document.querySelectorAll('[id^="timeline-"]'), ({ id }) => id);
  const [data, histograms, holders, profile, diff, ...timelines] = await Promise.all(
    ["data", "histograms", "holders", "profile-stacks", "diff-stacks", ...timelineIds].map(ifThere),
  );
  Object.assign(data, { histograms, holders, timelines });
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
    views[view] ??= ("noData" in section.dataset ? [] : VIEW_PARTS[view]).map(
      (Part) => new Part(section),
    );
    for (const part of views[view]) part.show(state[view], bookOf(view, mode));
    showQueryNotes(section, bookOf(view, mode));
    panel.show(open, open.pick && bookOf(open.of, mode));
  }

  listenToControls();
  for (const type of ["statechange", "hashchange", "resize"]) addEventListener(type, render);
  prefersDark.addEventListener("change", render);
  addEventListener("hashchange", scrollToLinkedView);
  render();
  if (performance.getEntriesByType("navigation")[0]?.type !== "reload") scrollToLinkedView();
  document.body.dataset.ready = "true";
}

start().catch((error) => {
  const failure = document.getElementById("failure");
  failure.textContent = `The graphs cannot be drawn (${error}). They need a browser from 2023 or later, and the whole file.`;
  failure.hidden = false;
  throw error;
});
