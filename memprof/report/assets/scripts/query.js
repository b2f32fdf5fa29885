// What a search or a filter matches, and the note under its box.
"use strict";

const WRAPPERS_NAMED = 3;

/** Returns the regular expression of a query between slashes, or else null. Throws if invalid. */
const patternOf = (query) => (/^\/.+\/$/s.test(query) ? new RegExp(query.slice(1, -1), "i") : null);

/** Returns why a query is not a valid regular expression, or "" if there is no problem. */
function queryError(typed) {
  try {
    patternOf(typed.trim());
    return "";
  } catch (error) {
    return error.message.split(": ").at(-1).toLowerCase();
  }
}

/**
 * Returns a function that tests a text. A plain query matches any part of it, ignoring case. One in
 * double quotes matches the whole text exactly, and one between slashes is a regular expression.
 */
function matcher(typed) {
  const query = typed.trim();
  if (/^".+"$/s.test(query)) return (text) => text === query.slice(1, -1);
  const pattern = !queryError(query) && patternOf(query);
  if (pattern) return (text) => pattern.test(text);
  return (text) => text.toLowerCase().includes(query.toLowerCase());
}

/** Says under each search box of a view why its query may find less than the reader expects. */
function showQueryNotes(section, { stacks }) {
  for (const box of section.querySelectorAll('[type="search"]')) {
    const error = queryError(box.value);
    const parts = error
      ? [`This is not a valid regular expression (${error}), so it is taken as plain text.`]
      : wrapperNote("functions" in box.dataset ? stacks.hiddenMatches(box.value) : []);
    const note = box.closest(".controls").nextElementSibling;
    box.setAttribute("aria-invalid", Boolean(error));
    note.replaceChildren(...parts);
    note.hidden = !parts.length;
  }
}

function wrapperNote(wrappers) {
  if (!wrappers.length) return [];
  const names = wrappers.slice(0, WRAPPERS_NAMED).map(({ own }) => clipped(own, 60));
  const more = wrappers.length > names.length ? ` and ${wrappers.length - names.length} more` : "";
  const verb = wrappers.length > 1 ? "are allocation wrappers" : "is an allocation wrapper";
  return [
    `${names.join(", ")}${more} ${verb}, hidden by “Look through wrappers”. `,
    linkButton("Show wrappers", () => switchMode("direct")),
  ];
}
