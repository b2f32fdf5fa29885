// Read from a function's unwind table (.eh_frame) how to find its caller.
#include "probe.h"

struct bases {
  void *text, *data, *function;
};
const u8 *_Unwind_Find_FDE(void *pc, struct bases *bases); // libgcc's

enum { BP = 6, SP = 7, RETURN_ADDRESS = 16, MOST_REMEMBERED = 8 }; // DWARF's register numbers

// DW_CFA_*. The first three have an operand in their low six bits.
enum operation {
  ADVANCE_LOC = 0x40,
  OFFSET = 0x80,
  RESTORE = 0xc0,
  NOP = 0,
  ADVANCE_LOC1 = 2,
  ADVANCE_LOC2 = 3,
  ADVANCE_LOC4 = 4,
  UNDEFINED = 7,
  REMEMBER_STATE = 10,
  RESTORE_STATE = 11,
  DEF_CFA = 12,
  DEF_CFA_REGISTER = 13,
  DEF_CFA_OFFSET = 14,
  GNU_ARGS_SIZE = 0x2e,
};

struct row {
  u64 base_register, frame_size, bp_depth, return_depth; // a depth of 0: not on the stack
};

struct machine {
  const u8 *at;
  u64 location, pc;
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

static void set_depth(struct row *row, u64 saved_register, u64 depth) {
  if (saved_register == BP) row->bp_depth = depth;
  if (saved_register == RETURN_ADDRESS) row->return_depth = depth;
}

// False for what compilers do not emit in ordinary functions.
static bool execute(struct machine *machine) {
  const u8 **at = &machine->at;
  struct row *row = &machine->row;
  u8 byte = *(*at)++;
  u8 operand = byte & 0x3f;
  switch (byte & 0xc0 ? byte & 0xc0 : byte) {
  case NOP: return true;
  case ADVANCE_LOC: machine->location += operand; return true;
  case ADVANCE_LOC1: machine->location += read_fixed(at, 1); return true;
  case ADVANCE_LOC2: machine->location += read_fixed(at, 2); return true;
  case ADVANCE_LOC4: machine->location += read_fixed(at, 4); return true;
  case OFFSET: set_depth(row, operand, 8 * read_uleb(at)); return true;
  case RESTORE: set_depth(row, operand, operand == RETURN_ADDRESS ? 8 : 0); return true;
  case UNDEFINED: set_depth(row, read_uleb(at), 0); return true;
  case DEF_CFA:
    row->base_register = read_uleb(at);
    row->frame_size = read_uleb(at);
    return true;
  case DEF_CFA_REGISTER: row->base_register = read_uleb(at); return true;
  case DEF_CFA_OFFSET: row->frame_size = read_uleb(at); return true;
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

static bool run(struct machine *machine, const u8 *start, const u8 *entry) {
  u64 length = read_fixed(&entry, 4);
  for (machine->at = start; machine->at < entry + length && machine->location <= machine->pc;)
    if (!execute(machine)) return false;
  return true;
}

// Where the instructions of a common entry begin; null unless it is of the usual kind, with code
// in bytes, data in words, and 4-byte addresses.
static const u8 *instructions_of(const u8 *common) {
  enum { VERSION_AT = 8, MINUS_EIGHT = 0x78, FORMAT_BITS = 7, FOUR_BYTES = 3 };
  const u8 *at = common + VERSION_AT;
  if (at[0] != 1 || at[1] != 'z') return NULL;
  while (*at) at++;
  if (at[-1] != 'R' || at[1] != 1 || at[2] != MINUS_EIGHT || at[3] != RETURN_ADDRESS) return NULL;
  at += 4;
  u64 augmentation_size = read_uleb(&at);
  at += augmentation_size;
  return (at[-1] & FORMAT_BITS) == FOUR_BYTES ? at : NULL;
}

struct rule find_rule(u64 pc) {
  struct bases bases = {0};
  const u8 *entry = _Unwind_Find_FDE((void *)(pc - 1), &bases);
  if (!entry) return (struct rule){NO_TABLE, 16, 16, 0};

  const u8 *at = entry + 4;
  const u8 *common = entry + 4 - read_fixed(&at, 4);
  at += 8; // the function's address and size
  u64 augmentation_size = read_uleb(&at);
  const u8 *first = instructions_of(common);
  struct machine machine = {.location = (u64)bases.function, .pc = pc - 1};
  struct rule rule = {.kind = INTRICATE, .function = (u64)bases.function};
  if (!first || !run(&machine, first, common) || !run(&machine, at + augmentation_size, entry))
    return rule;

  struct row row = machine.row;
  if (!row.return_depth) rule.kind = OUTERMOST;
  if (row.return_depth != 8 || (row.base_register != SP && row.base_register != BP)) return rule;
  return (struct rule){row.base_register == SP ? FROM_SP : FROM_BP, row.frame_size, row.bp_depth,
                       rule.function};
}
