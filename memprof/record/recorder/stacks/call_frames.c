#include "stacks/call_frames.h"

#include "system/machine.h"

// DW_CFA_*. The first three have an operand in their low six bits.
enum operation {
  ADVANCE_LOC = 0x40,
  OFFSET = 0x80,
  RESTORE = 0xc0,
  NOP = 0,
  ADVANCE_LOC1 = 2,
  ADVANCE_LOC2 = 3,
  ADVANCE_LOC4 = 4,
  OFFSET_EXTENDED = 5,
  RESTORE_EXTENDED = 6,
  UNDEFINED = 7,
  SAME_VALUE = 8,
  REGISTER = 9,
  REMEMBER_STATE = 10,
  RESTORE_STATE = 11,
  DEF_CFA = 12,
  DEF_CFA_REGISTER = 13,
  DEF_CFA_OFFSET = 14,
  DEF_CFA_EXPRESSION = 15,
  EXPRESSION = 16,
  OFFSET_EXTENDED_SF = 17,
  GNU_ARGS_SIZE = 0x2e,
};

enum { OP_DEREF = 0x06, OP_BREG0 = 0x70 };                        // DW_OP_*
enum { FORMAT_BITS = 7, FOUR_BYTES = 3, FOUR_FROM_TABLE = 0x3b }; // DW_EH_PE_*
enum {
  BP_CONTENTS = 100,
  UNKNOWN_BASE = 101,
  MOST_REMEMBERED = 8
}; // the first two are no registers

struct row {
  u64 base_register;
  i64 offset, bp_depth, return_depth; // a depth of 0: not on the stack
};

struct machine {
  const u8 *at;
  u64 location, pc;
  u64 code_unit;
  i64 data_unit;
  struct row row, remembered[MOST_REMEMBERED];
  size_t remembered_count;
};

static u64 read_fixed(const u8 **at, size_t size) {
  u64 value = 0;
  for (size_t byte = 0; byte < size; byte++) value |= (u64) * (*at)++ << 8 * byte;
  return value;
}

static u64 read_uleb(const u8 **at) {
  u64 value = 0;
  for (unsigned shift = 0;; shift += 7) {
    u8 byte = *(*at)++;
    value |= (u64)(byte & 0x7f) << shift % 64;
    if (byte < 0x80) return value;
  }
}

static i64 read_sleb(const u8 **at) {
  const u8 *start = *at;
  u64 value = read_uleb(at);
  u64 sign = 1UL << (7 * (*at - start) - 1) % 64;
  return (i64)((value ^ sign) - sign);
}

static void set_depth(struct row *row, u64 saved_register, i64 depth) {
  if (saved_register == FRAME_POINTER) row->bp_depth = depth;
  if (saved_register == RETURN_ADDRESS) row->return_depth = depth;
}

// The only expression that compilers emit around calls is `*(bp + offset)`.
static void read_base_expression(const u8 **at, struct row *row) {
  u64 size = read_uleb(at);
  const u8 *next = *at;
  *at += size;
  row->base_register = UNKNOWN_BASE;
  if (size < 3 || *next++ != OP_BREG0 + FRAME_POINTER) return;
  row->offset = read_sleb(&next);
  if (*next == OP_DEREF && next + 1 == *at) row->base_register = BP_CONTENTS;
}

// Returns false for an operation that compilers do not emit.
static bool execute(struct machine *machine) {
  const u8 **at = &machine->at;
  struct row *row = &machine->row;
  u8 byte = *(*at)++;
  u8 operation = byte & 0xc0 ? byte & 0xc0 : byte;
  bool names_register = (operation >= OFFSET_EXTENDED && operation <= REGISTER) ||
                        operation == EXPRESSION || operation == OFFSET_EXTENDED_SF;
  u64 operand = names_register ? read_uleb(at) : byte & 0x3f;
  switch (operation) {
  case NOP: return true;
  case ADVANCE_LOC: machine->location += operand * machine->code_unit; return true;
  case ADVANCE_LOC1:
  case ADVANCE_LOC2:
  case ADVANCE_LOC4:
    machine->location += read_fixed(at, 1U << (operation - ADVANCE_LOC1)) * machine->code_unit;
    return true;
  case OFFSET:
  case OFFSET_EXTENDED:
    set_depth(row, operand, -machine->data_unit * (i64)read_uleb(at));
    return true;
  case OFFSET_EXTENDED_SF:
    set_depth(row, operand, -machine->data_unit * read_sleb(at));
    return true;
  case RESTORE:
  case RESTORE_EXTENDED: set_depth(row, operand, operand == RETURN_ADDRESS ? 8 : 0); return true;
  case UNDEFINED:
  case SAME_VALUE: set_depth(row, operand, 0); return true;
  case REGISTER: read_uleb(at); return operand != FRAME_POINTER && operand != RETURN_ADDRESS;
  case EXPRESSION:
    operand = read_uleb(at);
    *at += operand;
    return true;
  case DEF_CFA:
    row->base_register = read_uleb(at);
    row->offset = (i64)read_uleb(at);
    return true;
  case DEF_CFA_REGISTER: row->base_register = read_uleb(at); return true;
  case DEF_CFA_OFFSET: row->offset = (i64)read_uleb(at); return true;
  case DEF_CFA_EXPRESSION: read_base_expression(at, row); return true;
  case GNU_ARGS_SIZE: read_uleb(at); return true;
  case REMEMBER_STATE:
    if (machine->remembered_count == MOST_REMEMBERED) return false;
    machine->remembered[machine->remembered_count++] = *row;
    return true;
  case RESTORE_STATE:
    if (!machine->remembered_count) return false;
    *row = machine->remembered[--machine->remembered_count];
    return true;
  default: return false;
  }
}

// Runs the instructions of an entry, from `start` until the pc is reached.
static bool run(struct machine *machine, const u8 *start, const u8 *entry) {
  u64 length = read_fixed(&entry, 4);
  for (machine->at = start; machine->at < entry + length && machine->location <= machine->pc;)
    if (!execute(machine)) return false;
  return true;
}

static size_t size_of_pointer(u8 encoding) {
  return (encoding & FORMAT_BITS) == FOUR_BYTES ? 4 : 8;
}

struct common { // what a CIE says
  const u8 *instructions;
  size_t pointer_size;
  bool is_signal_frame;
};

static struct common read_common(const u8 *entry, struct machine *machine) {
  enum { LETTERS_AT = 9 };
  struct common common = {NULL, 8, false};
  const u8 *letters = entry + LETTERS_AT;
  const u8 *at = letters;
  if (*letters != 'z') return common;
  while (*at++) continue;
  machine->code_unit = read_uleb(&at);
  machine->data_unit = read_sleb(&at);
  read_uleb(&at); // the register of the return address
  u64 augmentation_size = read_uleb(&at);
  common.instructions = at + augmentation_size;
  for (; *letters; letters++) {
    if (*letters == 'R') common.pointer_size = size_of_pointer(*at++);
    if (*letters == 'P') at += 1 + size_of_pointer(*at);
    if (*letters == 'L') at++;
    if (*letters == 'S') common.is_signal_frame = true;
  }
  return common;
}

// Searches .eh_frame_hdr for the last function that starts at or before the pc.
static const u8 *find_entry(const struct image *image, u64 pc, u64 *function) {
  const Elf64_Phdr *part = find_part(image, PT_GNU_EH_FRAME, 0);
  if (!part || part->p_memsz < 12) return NULL;
  const u8 *head = (const u8 *)(image->bias + part->p_vaddr);
  if (size_of_pointer(head[1]) != 4 || head[2] != FOUR_BYTES || head[3] != FOUR_FROM_TABLE)
    return NULL;
  const struct {
    i32 function, entry;
  } *table = (const void *)(head + 12);
  u32 low = 0;
  for (u32 high = *(const u32 *)(head + 8); low < high;) {
    u32 middle = low + (high - low) / 2;
    if ((u64)(head + table[middle].function) <= pc)
      low = middle + 1;
    else
      high = middle;
  }
  if (!low) return NULL;
  *function = (u64)(head + table[low - 1].function);
  return head + table[low - 1].entry;
}

static enum step_kind kind_of(const struct row *row) {
  if (!row->return_depth) return OUTERMOST;
  if (row->return_depth != 8) return UNSUPPORTED;
  if (row->base_register == STACK_POINTER) return FROM_SP;
  if (row->base_register == FRAME_POINTER) return FROM_BP;
  return row->base_register == BP_CONTENTS ? STORED_AT_BP : UNSUPPORTED;
}

struct step find_step(const struct image *image, u64 return_address) {
  struct machine machine = {.pc = return_address - 1};
  const u8 *entry = find_entry(image, machine.pc, &machine.location);
  if (!entry) return FRAME_POINTER_STEP;
  struct step step = {UNSUPPORTED, 0, 0, machine.location};
  const u8 *at = entry + 4;
  const u8 *common_entry = entry + 4 - read_fixed(&at, 4);
  struct common common = read_common(common_entry, &machine);
  if (!common.instructions) return step;
  at += common.pointer_size;
  if (machine.pc - step.function >= read_fixed(&at, common.pointer_size)) return FRAME_POINTER_STEP;
  if (common.is_signal_frame) return (struct step){SIGNAL_FRAME, 0, 0, step.function};
  u64 augmentation_size = read_uleb(&at);
  if (!run(&machine, common.instructions, common_entry) ||
      !run(&machine, at + augmentation_size, entry))
    return step;
  return (struct step){kind_of(&machine.row), machine.row.offset, machine.row.bp_depth,
                       step.function};
}
