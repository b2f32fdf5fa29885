#include "accesses/cells.h"

#include "accesses/shadow.h"
#include "accesses/used_pages.h"

enum {
  CHUNK_BITS = 30,
  MOST_COUNTED = INT32_MAX,
  ALL_BYTES = 0xff,
  LARGEST_ALWAYS_WATCHED = 1 << 14,
  UNWATCHED_BITS = 1 << 16,
};

// memprof/record/live_accesses.py reads `count` and `chunks` from outside the process.
// The masks have a bit for each byte. A load or a store is known only by its first byte.
struct cell {
  u64 seen; // the bytes as they were last looked at
  u32 count : 31;
  u32 is_filled : 1; // by a function such as memcpy
  u8 read, stored;
  u8 known;   // `seen` has a value that the program put there, and not what the allocator left
  u8 changed; // such a value was replaced by another
};

// The cells of each GiB of addresses that has had a block.
static struct cell **chunks;
// Contexts that grow a large block in small steps. Copying it each time would take quadratic time.
static u8 unwatched[UNWATCHED_BITS / 8];

bool start_cells(void) {
  chunks = (struct cell **)map_memory(sizeof(void *) << (ADDRESS_BITS - CHUNK_BITS), INHERITED);
  return chunks;
}

bool has_cells(void) { return chunks; }
u64 address_of_chunks(void) { return (u64)chunks; }

HOT struct cell *cell_at(u64 address) {
  struct cell *chunk = chunks[(address >> CHUNK_BITS) % (1U << (ADDRESS_BITS - CHUNK_BITS))];
  return LIKELY(chunk) ? chunk + address % (1U << CHUNK_BITS) / CELL : NULL;
}

HOT u64 end_of_chunk(u64 address, u64 end) {
  return smaller(end, round_up(address + 1, 1U << CHUNK_BITS));
}

HOT u64 word_at(u64 address) { return *(const volatile u64 *)(address / CELL * CELL); }
HOT u8 from_first(u8 mask) { return (u8)(mask | -mask); } // that byte and those after it
HOT void increment(struct cell *cell) { cell->count += cell->count != MOST_COUNTED; }

// The bytes of the cell at `at` that lie in a range.
HOT u8 bytes_within(u64 at, u64 start, u64 end) {
  u32 mask = end - at < CELL ? (1U << (end - at)) - 1 : ALL_BYTES;
  return (u8)(start > at ? mask & ALL_BYTES << (start - at) : mask);
}

HOT void see(struct cell *cell, u64 word, u8 bytes) {
  cell->changed |= nonzero_bytes(word ^ cell->seen) & cell->known & bytes;
  cell->seen ^= (word ^ cell->seen) & bits_of_bytes(bytes);
}

void count_load(u64 address) {
  struct cell *cell = cell_at(address);
  if (!cell) return;
  cell->read |= 1U << address % CELL;
  increment(cell);
}

// The instrumentation reports an atomic operation as a store, though it reads too.
HOT bool is_atomic_store(u64 pc) {
  static u64 answers[1 << 12];
  u64 *answer = &answers[pc % COUNT_OF(answers)];
  u64 known = LOAD(*answer);
  if (UNLIKELY(known >> 1 != pc)) {
    known = pc << 1 | (is_readable(pc + ATOMIC_REACH) && starts_atomic_operation((const u8 *)pc));
    STORE(*answer, known);
  }
  return known & 1;
}

// The store has not happened yet. The old value matters if it was read, or was stored and is not 0.
void count_store(u64 address) {
  struct cell *cell = cell_at(address);
  if (!cell) return;
  u8 byte = (u8)(1U << address % CELL);
  u8 rest = from_first(byte);
  if ((cell->read || cell->stored & byte) && rest & ~cell->changed) {
    u64 word = word_at(address);
    if (cell->read || word & bits_of_bytes(rest)) {
      see(cell, word, rest);
      cell->known |= rest;
    }
  }
  if (!(cell->read & byte) && is_atomic_store((u64)__builtin_return_address(0))) cell->read |= byte;
  cell->stored |= byte;
  increment(cell);
}

void count_cells_read(u64 address, u64 size) {
  for (u64 at = address / CELL * CELL; size && at < address + size; at += CELL) {
    struct cell *cell = cell_at(at);
    if (!cell) return;
    cell->read |= bytes_within(at, address, address + size);
    increment(cell);
  }
}

// Zeros that nothing reads are no value: a constructor often clears what it is about to set.
void count_cells_written(u64 address, u64 size) {
  for (u64 at = address / CELL * CELL; size && at < address + size; at += CELL) {
    struct cell *cell = cell_at(at);
    if (!cell) return;
    u8 bytes = bytes_within(at, address, address + size);
    u64 word = word_at(at);
    cell->changed |= from_first(cell->stored) & bytes; // it is too late to see the old value
    if (cell->read) cell->known |= bytes;
    see(cell, word, bytes);
    cell->known |= nonzero_bytes(word) & bytes;
    cell->is_filled = true;
    increment(cell);
  }
}

static bool map_chunk(u64 address) {
  struct cell *none = NULL;
  struct cell *chunk = map_memory(sizeof *chunk / CELL << CHUNK_BITS, INHERITED);
  if (chunk) exclude_from_core(chunk, sizeof *chunk / CELL << CHUNK_BITS);
  __atomic_compare_exchange_n(&chunks[address >> CHUNK_BITS], &none, chunk, false, __ATOMIC_ACQ_REL,
                              __ATOMIC_ACQUIRE);
  return chunk;
}

bool is_watched(u32 context) {
  return !(LOAD(unwatched[context % UNWATCHED_BITS / 8]) >> context % 8 & 1);
}

// A program may have made guard pages of a block's pages, or protected those of a live block.
static bool next_readable_page(struct used_pages *walk, struct range *part, bool may_be_guarded) {
  while (next_used_page(walk, part))
    if (!may_be_guarded || is_readable(part->start)) return true;
  return false;
}

// What the block holds now is what shows later that uninstrumented code has written to it.
static void remember_contents(const struct block *block, u64 copied) {
  struct used_pages walk;
  struct range part;
  start_used_pages(&walk, (struct range){block->address, block->address + block->size});
  while (next_readable_page(&walk, &part, block->size >= PAGE)) {
    struct cell *cell = cell_at(part.start);
    for (u64 at = part.start; cell && at < part.end; at += CELL, cell++) {
      u64 word = word_at(at);
      if (word) *cell = (struct cell){.seen = word, .is_filled = at - block->address < copied};
    }
  }
}

void clear_cells(const struct block *block, u64 copied) {
  u64 end = block->address + block->size;
  for (u64 at = block->address; at < end; at = end_of_chunk(at, end)) {
    if (!cell_at(at) && !map_chunk(at)) return;
    clear_range((u64)cell_at(at), (u64)(cell_at(end_of_chunk(at, end) - 1) + 1));
  }
  if (copied > LARGEST_ALWAYS_WATCHED && block->size - copied < copied / 8)
    __atomic_fetch_or(&unwatched[block->context % UNWATCHED_BITS / 8], 1U << block->context % 8,
                      __ATOMIC_RELEASE);
  if (is_watched(block->context)) remember_contents(block, copied);
  if (copied) cell_at(block->address + copied - 1)->is_filled = true;
}

// The sums of one block, as they are being added to a histogram.
struct adding {
  struct histogram *histogram;
  u64 address, weight;
  u64 accesses, used_cells;
};

HOT void add_count(struct adding *adding, u64 number, u64 count) {
  adding->histogram->counts[number] += adding->weight * count;
  adding->accesses += count;
  adding->used_cells = larger(adding->used_cells, number + 1);
}

static void add_counts(struct adding *adding, u64 start, u64 end) {
  const struct cell *first = cell_at(start);
  struct used_pages walk;
  struct range part;
  start_used_pages(&walk, (struct range){(u64)first, (u64)(cell_at(end - 1) + 1)});
  while (next_used_page(&walk, &part)) {
    for (const struct cell *cell = (void *)part.start; (u64)cell < part.end; cell++) {
      if (!cell->count && !cell->is_filled) continue;
      u64 number = (start - adding->address) / CELL + (u64)(cell - first);
      add_count(adding, number, cell->count);
      if (number >= MOST_USE_CELLS) continue;
      adding->histogram->uses[number].read |= cell->read;
      adding->histogram->uses[number].written |= cell->is_filled ? ALL_BYTES : cell->stored;
    }
  }
}

HOT void add_content(struct adding *adding, u64 at, u8 bytes) {
  const struct cell *cell = cell_at(at);
  u64 number = (at - adding->address) / CELL;
  u64 word = word_at(at);
  u8 different = nonzero_bytes(word ^ cell->seen) & bytes;
  u8 unseen = different & ~from_first(cell->stored);
  if (unseen) add_count(adding, number, 1);
  bool is_leftover = word && !unseen && !cell->count && !cell->is_filled;
  if (number >= MOST_USE_CELLS || is_leftover) return;
  struct cell_use use = {word, bytes, cell->changed | (different & cell->known), 0, 0, unseen};
  add_use(&adding->histogram->uses[number], &use);
}

static void add_contents(struct adding *adding, u64 end, bool may_be_guarded) {
  struct used_pages walk;
  struct range part;
  start_used_pages(&walk, (struct range){adding->address, end});
  while (next_readable_page(&walk, &part, may_be_guarded))
    for (u64 at = part.start; at < part.end; at += CELL)
      add_content(adding, at, bytes_within(at, at, end));
}

// Code that was built without --fields counts by the line, so any byte of it may have been used.
static void add_inline_counts(struct adding *adding, u64 end) {
  for (u64 at = adding->address; at < end; at = round_up(at + 1, LINE)) {
    u64 line_end = smaller(end, round_up(at + 1, LINE));
    u64 count = sum_shadow(at, line_end - at);
    if (!count) continue;
    u64 last = (line_end - 1 - adding->address) / CELL;
    add_count(adding, (at - adding->address) / CELL, count);
    add_count(adding, last, 0);
    for (u64 number = (at - adding->address) / CELL; number <= last; number++)
      if (number < MOST_USE_CELLS) adding->histogram->uses[number].unseen = ALL_BYTES;
  }
}

// Live blocks are visited page by page, so most share the answer with the one before.
static bool is_on_readable_page(const struct block *block, u64 *readable_page) {
  u64 page = block->address / PAGE;
  if ((block->address + block->size - 1) / PAGE != page) return false;
  if (page != *readable_page && is_readable(block->address)) *readable_page = page;
  return page == *readable_page;
}

struct block_use add_cells(struct histogram *histogram, const struct block *block, u64 weight,
                           u64 *readable_page) {
  struct adding adding = {histogram, block->address, weight, 0, 0};
  u64 end = block->address + block->size;
  for (u64 at = block->address; at < end; at = end_of_chunk(at, end)) {
    if (!cell_at(at))
      return (struct block_use){0, 0}; // it is older than the first instrumented code
    add_counts(&adding, at, end_of_chunk(at, end));
  }
  if (is_watched(block->context))
    add_contents(&adding, end,
                 readable_page ? !is_on_readable_page(block, readable_page) : block->size >= PAGE);
  if (sum_shadow(block->address, block->size)) add_inline_counts(&adding, end);
  return (struct block_use){adding.accesses,
                            block->size - smaller(block->size, adding.used_cells * CELL)};
}

bool is_cell_used(u64 address) {
  const struct cell *cell = cell_at(address);
  return cell && (cell->count || cell->is_filled);
}
