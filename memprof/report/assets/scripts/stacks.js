// The stacks of report/stacks.py, with or without the wrappers.
"use strict";

const ENDS_HERE = -2; // in place of a function, beyond a stack's end
const OTHER = -1; // the function that calls the sites of pruned stacks

/** A row for each stack. Its frames are `path[starts[row]]` up to the next row's, outermost first. */
class Stacks {
  constructor(packed, mode) {
    const { frames, files } = packed;
    const columns = { ...packed.columns };
    for (const [name, column] of Object.entries(packed.columns))
      if (name.startsWith(`${mode}.`)) columns[name.slice(mode.length + 1)] = column;
    packed.paths ??= unfoldPaths(packed.columns, frames.file.length);
    const hidden = mode === "through" ? Uint8Array.from(frames.wrapper) : null;
    const { starts, path } = columns.skip
      ? trimPaths(packed.paths, columns.skip, hidden)
      : packed.paths;
    Object.assign(this, { mode, columns, frames, files, starts, path });
    this.functions = packed.described ??= describeFunctions(packed.functions);
    this.functionOf = Int32Array.from(frames.function);
    this.hiddenFunctions = new Set(frames.function.filter((_, frame) => hidden?.[frame]));

    const count = starts.length - 1;
    const [rows, functions, lines] = [0, 1, 2].map(() => new Int32Array(count));
    for (let row = 0; row < count; row++) {
      const site = path[starts[row + 1] - 1];
      rows[row] = row;
      functions[row] = frames.function[site];
      lines[row] = columns.line ? columns.line[row] : frames.line[site];
    }
    this.rows = rows;
    this.siteIds = { function: functions, line: lines };
    this.isPruned = this.functions.has(OTHER);
  }

  site(row) {
    return this.path[this.starts[row + 1] - 1];
  }

  framesFromSite(row) {
    return Array.from(this.path.subarray(this.starts[row], this.starts[row + 1])).reverse();
  }

  /** Returns a frame's function and its place in the source. */
  describe(frame) {
    const { file, line_number: line, inline } = this.frames;
    const place = { file: this.files[file[frame]], line: line[frame], inline: inline[frame] };
    return { ...this.functions.get(this.functionOf[frame]), ...place };
  }

  /** Returns each row's function at a depth from the root, or from the site. */
  functionsAt(rows, depth, fromSite) {
    const { starts, path, functionOf } = this;
    const ids = new Int32Array(rows.length);
    for (let i = 0; i < rows.length; i++) {
      const start = starts[rows[i]];
      const end = starts[rows[i] + 1];
      const at = fromSite ? end - 1 - depth : start + depth;
      ids[i] = end - start > depth ? functionOf[path[at]] : ENDS_HERE;
    }
    return ids;
  }

  /** Returns the ids of the functions that match a query, except for hidden wrappers. */
  matching(query) {
    const ids = functionsMatching(this.functions.values(), query).map(({ id }) => id);
    return new Set(ids.filter((id) => !this.hiddenFunctions.has(id)));
  }

  /** Returns the hidden wrappers that match a query. */
  hiddenMatches(query) {
    const wrappers = Array.from(this.hiddenFunctions, (id) => this.functions.get(id));
    return functionsMatching(wrappers, query);
  }

  /** For each row, how deep its deepest frame of these functions lies, from 1; or 0 for none. */
  deepest(ids, fromSite = false) {
    const { starts, path } = this;
    const wanted = Uint8Array.from(this.functionOf, (id) => ids.has(id));
    const depths = new Int32Array(this.rows.length);
    for (let row = 0; row < depths.length; row++) {
      const [start, end] = [starts[row], starts[row + 1]];
      let depth = end - start;
      while (depth && !wanted[path[fromSite ? end - depth : start + depth - 1]]) depth--;
      depths[row] = depth;
    }
    return depths;
  }

  /** Returns those of `rows` whose stack has one of these functions. */
  through(rows, ids) {
    const depths = this.deepest(ids);
    return rows.filter((row) => depths[row]);
  }

  /** For each function, the sum of a column over the rows that pass through it, once each. */
  cumulative(column, rows) {
    const { starts, path, functionOf } = this;
    const count = d3.max(functionOf) + 1 || 0;
    const [sums, lastRow] = [new Float64Array(count), new Int32Array(count).fill(-1)];
    for (let i = 0; i < rows.length; i++) {
      const row = rows[i];
      for (let at = starts[row], end = starts[row + 1]; at < end; at++) {
        const id = functionOf[path[at]];
        if (id === OTHER || lastRow[id] === row) continue;
        lastRow[id] = row;
        sums[id] += column[row];
      }
    }
    return sums;
  }

  sum(column, rows) {
    let total = 0;
    for (let i = 0; i < rows.length; i++) total += column[rows[i]];
    return total;
  }

  /** Returns how many of the rows have a flag, such as `capped`. */
  flagged(name, rows) {
    return this.columns[name] ? this.sum(this.columns[name], rows) : 0;
  }

  /** Returns the sum of a measure; or null if any row lacks it, or all rows lack a partial one. */
  total(name, rows) {
    const lacking = this.flagged(`lacks.${name}`, rows);
    const isUnknown = lacking && (lacking === rows.length || !PARTIAL_MEASURES.includes(name));
    return !this.columns[name] || isUnknown ? null : this.sum(this.columns[name], rows);
  }
}

/** Returns the functions whose name matches a query, in full or as it is shown. */
function functionsMatching(functions, query) {
  const test = matcher(query);
  const all = query.trim() ? [...functions] : [];
  return all.filter(({ name, short, own }) => test(name) || test(short) || test(own));
}

function describeFunctions(functions) {
  const describe = ([id, [scope, own, variant, whole, home, module, isLibrary, folded]]) => {
    const short = scope + own;
    return [
      +id,
      {
        id: +id,
        scope,
        own,
        variant,
        short,
        name: whole || short,
        home,
        module,
        isLibrary,
        folded,
      },
    ];
  };
  return new Map(Object.entries(functions).map(describe));
}

/** Rebuilds the stacks. Each is stored as a count of frames shared with the last, and the rest. */
function unfoldPaths({ shared, added, added_frames: addedFrames }, frameCount) {
  const starts = new Int32Array(shared.length + 1);
  for (let row = 0; row < shared.length; row++)
    starts[row + 1] = starts[row] + shared[row] + added[row];
  const path = new (frameCount <= 2 ** 16 ? Uint16Array : Int32Array)(starts.at(-1));
  for (let row = 0, next = 0; row < shared.length; row++) {
    if (row) path.copyWithin(starts[row], starts[row - 1], starts[row - 1] + shared[row]);
    for (let at = starts[row] + shared[row]; at < starts[row + 1]; at++)
      path[at] = addedFrames[next++];
  }
  return { starts, path };
}

/** Removes each row's innermost `skips[row]` frames, and any that are `hidden`. */
function trimPaths(whole, skips, hidden) {
  if (!hidden && !skips.some(Boolean)) return whole;
  const [from, bounds] = [whole.path, whole.starts];
  const [path, starts] = [new from.constructor(from.length), new Int32Array(bounds.length)];
  for (let row = 0, next = 0; row < skips.length; row++) {
    const site = bounds[row + 1] - skips[row] - 1;
    for (let at = bounds[row]; at < site; at++) if (!hidden?.[from[at]]) path[next++] = from[at];
    path[next++] = from[site];
    starts[row + 1] = next;
  }
  return { starts, path };
}
