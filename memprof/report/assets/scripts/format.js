// Formats numbers as `memprof top` prints them, and names the measures.
"use strict";

/** Formats with thousands separators. An exact tie goes to the even digit, as in Python. */
function fixed(value, digits) {
  const isTie = Math.abs(value * 2 ** (digits + 1)) % 2 === 1;
  const scale = 10 ** digits;
  const rounded = isTie ? (2 * Math.round((value * scale) / 2)) / scale : value;
  return rounded.toFixed(digits).replace(/\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

function humanBytes(size) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"];
  let unit = 0;
  for (; Math.abs(size) >= 1023.95 && unit < units.length - 1; unit++) size /= 1024;
  return `${fixed(size, unit ? 1 : 0).replaceAll(",", "")} ${units[unit]}`;
}

function humanCount(count) {
  const size = Math.abs(count);
  for (const [limit, suffix] of [
    [1e12, "T"],
    [1e9, "G"],
    [1e6, "M"],
  ]) {
    if (size >= limit * 0.99995) return fixed(count / limit, 1) + suffix;
  }
  if (size >= 1e4) return `${fixed(count / 1e3, 1)}k`;
  if (Number.isInteger(count) || size >= 100) return fixed(count, 0);
  if (size >= 0.001 && size < 10) return String(+fixed(count, 1 - Math.floor(Math.log10(size))));
  return count > 0 && count < 1 ? "<0.001" : fixed(count, 1);
}

function humanTime(ms) {
  for (const [limit, unit] of [
    [3_600_000, "h"],
    [60_000, "min"],
    [1000, "s"],
  ]) {
    if (ms >= limit) return `${fixed(ms / limit, 1)} ${unit}`;
  }
  return `${fixed(ms, ms >= 0.05 && ms < 10 ? 1 : 0).replace(",", "")} ms`;
}

/** Shows 0% or 100% only when the share is exactly that. */
function percent(part, whole) {
  if (!part || !whole) return "0%";
  if (part === whole) return "100%";
  const share = (100 * part) / whole;
  return share < 0.1 ? "<0.1%" : share > 99.9 ? ">99.9%" : `${fixed(share, 1)}%`;
}

const signed = (unit) => (value) => (value > 0 ? "+" : "") + unit(value);

function signedPercent(change) {
  if (!change) return "0%";
  const size = Math.abs(change) < 0.0005 ? "<0.1" : fixed(100 * Math.abs(change), 1);
  return `${change > 0 ? "+" : "-"}${size}%`;
}

const plural = (count, noun) => `${fixed(count, 0)} ${noun}${count === 1 ? "" : "s"}`;
const orDash = (unit, value) => (value === null || value === undefined ? "–" : unit(value));
const exactBytes = (size) => `${fixed(size, 0)} B`;
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const placeText = (file, line) => (line ? `${file}:${line}` : file);

const clipped = (text, most) => (text.length > most ? `${text.slice(0, most)}…` : text);

const MEASURES = {
  peak_size: { title: "at the peak", unit: humanBytes },
  live_size: { title: "live at exit", unit: humanBytes },
  leaked_size: { title: "leaked", unit: humanBytes },
  gained_size: { title: "gained", unit: humanBytes },
  mapped_size: { title: "mapped", unit: humanBytes },
  pinned_size: { title: "pinned", unit: humanBytes },
  then_size: { title: "live then", unit: humanBytes }, // see moments.js
  total_size: { title: "allocated", unit: humanBytes },
  alloc_count: { title: "allocations", unit: humanCount },
  total_access_count: { title: "accesses", unit: humanCount },
};

// Only some processes may have these, and then their sum is a lower bound.
const PARTIAL_MEASURES = ["leaked_size", "mapped_size", "pinned_size"];

const AT_LEAST = "≥ ";
const ABOUT = "≈ ";
const CAPPED_NOTE =
  "≥ means “at least”: LLVM's runtime stops counting at 255 accesses to 8 bytes of a block.";

const HOTNESS = ["unknown", "cold", "notcold", "hot"];
const HOTNESS_TITLES = { unknown: "unknown", cold: "cold", notcold: "not cold", hot: "hot" };
