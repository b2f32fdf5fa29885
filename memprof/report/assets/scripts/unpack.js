// Reads what report_packing.py writes.
"use strict";

async function unpack(id) {
  const text = atob(document.getElementById(id).textContent);
  const packed = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) packed[i] = text.charCodeAt(i);
  const stream = new Response(packed).body.pipeThrough(new DecompressionStream("deflate"));
  const bytes = new Uint8Array(await new Response(stream).arrayBuffer());

  let at = bytes.indexOf(10) + 1;
  const data = JSON.parse(new TextDecoder().decode(bytes.subarray(0, at)));
  data.columns = {};
  for (const [name, [planes, length]] of Object.entries(data.shapes)) {
    data.columns[name] = joinPlanes(bytes.subarray(at), planes, length);
    at += planes * length;
  }
  return data;
}

function joinPlanes(bytes, planes, length) {
  const values = new (planes <= 2 ? Uint16Array : Float64Array)(length);
  for (let plane = planes - 1; plane >= 0; plane--) {
    const digits = bytes.subarray(plane * length, (plane + 1) * length);
    if (plane === planes - 1) values.set(digits);
    else for (let i = 0; i < length; i++) values[i] = values[i] * 256 + digits[i];
  }
  return values;
}

/** A row for each stack. Its frames are `path[starts[row]]` up to the next row's, outermost first. */
class Stacks {
  constructor({ columns, frames, functions, groups, places }) {
    Object.assign(this, { columns, frames, functions, groups, places });
    const { shared, added, added_frames: addedFrames } = columns;
    const starts = new Int32Array(shared.length + 1);
    for (let row = 0; row < shared.length; row++)
      starts[row + 1] = starts[row] + shared[row] + added[row];
    const path = new (groups.function.length <= 2 ** 16 ? Uint16Array : Int32Array)(starts.at(-1));
    for (let row = 0, next = 0; row < shared.length; row++) {
      if (row) path.copyWithin(starts[row], starts[row - 1], starts[row - 1] + shared[row]);
      for (let at = starts[row] + shared[row]; at < starts[row + 1]; at++)
        path[at] = addedFrames[next++];
    }
    Object.assign(this, { starts, path, functionOf: Int32Array.from(groups.function) });
    this.rows = new Int32Array(shared.length).map((_, row) => row);
  }

  site(row) {
    return this.path[this.starts[row + 1] - 1];
  }

  framesFromSite(row) {
    return Array.from(this.path.subarray(this.starts[row], this.starts[row + 1])).reverse();
  }

  describe(frame) {
    const [name, short] = this.functions[this.functionOf[frame]];
    const { place, line, inline } = this.frames;
    return {
      name,
      short,
      file: this.places[place[frame]],
      line: line[frame],
      inline: inline[frame],
    };
  }

  sum(column, rows) {
    let total = 0;
    for (let i = 0; i < rows.length; i++) total += column[rows[i]];
    return total;
  }

  /** Those of `rows` whose stack has a function for whose number `isWanted` holds. */
  through(rows, isWanted) {
    const { starts, path } = this;
    const wanted = Uint8Array.from(this.functionOf, isWanted);
    return rows.filter((row) => {
      for (let at = starts[row]; at < starts[row + 1]; at++) if (wanted[path[at]]) return true;
      return false;
    });
  }

  /** The rows of a finding or a hotness, or all. */
  only(name) {
    const hotness = HOTNESS.indexOf(name);
    if (hotness >= 0) return this.rows.filter((row) => this.columns.hotness[row] === hotness);
    return name ? this.rows.filter((row) => this.columns[name][row]) : this.rows;
  }

  /** A row's figures, by the names of `top --json`. What the profile lacks is null. */
  figures(row) {
    const value = (name) => this.columns[name]?.[row] ?? null;
    const [count, hotness] = [value("alloc_count"), value("hotness")];
    return {
      total_size: value("total_size"),
      alloc_count: count,
      total_access_count: value("total_access_count"),
      mean_lifetime: count && value("has_lifetime") ? value("total_lifetime") / count : null,
      lifetime_access_density:
        count && hotness ? value("total_lifetime_access_density") / count / 100 : null,
      hotness: HOTNESS[hotness],
    };
  }
}

const HOTNESS = ["unknown", "cold", "notcold", "hot"];
const HOTNESS_TITLES = { unknown: "unknown", cold: "cold", notcold: "not cold", hot: "hot" };
