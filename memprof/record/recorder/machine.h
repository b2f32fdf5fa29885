// Everything that is particular to x86-64.
#pragma once
#include "base.h"

#if !defined(__x86_64__) || !defined(__linux__)
#error "the recorder is for x86-64 Linux"
#endif

#include <elf.h>

enum { CACHE_LINE = 64, PAGE_BITS = 12, PAGE = 1 << PAGE_BITS, ADDRESS_BITS = 47 };

// DWARF's numbers of the registers that the unwinder follows.
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16 };

// Where the kernel saves those registers, counted from the stack pointer of a signal's frame.
enum { SIGNAL_BP_AT = 120, SIGNAL_SP_AT = 160, SIGNAL_PC_AT = 168 };

struct frame {
  u64 pc, sp, bp; // pc is a return address
};

// The registers of the caller of the current function.
#define CALLER frame_above(__builtin_frame_address(0))
static inline struct frame frame_above(const u64 *frame_address) {
  return (struct frame){frame_address[1], (u64)(frame_address + 2), frame_address[0]};
}

// Whether a relocation of this type stores the address of a function.
static inline bool is_address_relocation(u64 type) {
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT || type == R_X86_64_64;
}

// Returns -errno on failure.
static inline long system_call(long number, long a, long b, long c, long d, long e, long f) {
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  register long r9 __asm__("r9") = f;
  __asm__ volatile("syscall"
                   : "+a"(number)
                   : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                   : "rcx", "r11", "memory");
  return number;
}

// The address of the thread's control block. glibc puts it at the top of a new thread's stack.
static inline u64 thread_pointer(void) {
  u64 address = 0;
  __asm__("mov %%fs:0, %0" : "=r"(address));
  return address;
}

static inline void spin_pause(void) { __builtin_ia32_pause(); }

// Compares and swaps two words, aligned to 16 bytes. On failure, `expected` gets their values.
static inline bool swap_pair(void *pair, u64 expected[2], u64 low, u64 high) {
  bool is_swapped = false;
  u64 seen_low = expected[0];
  u64 seen_high = expected[1];
  __asm__ volatile("lock cmpxchg16b (%3)"
                   : "=@ccz"(is_swapped), "+a"(seen_low), "+d"(seen_high)
                   : "r"(pair), "b"(low), "c"(high)
                   : "memory");
  expected[0] = seen_low;
  expected[1] = seen_high;
  return is_swapped;
}

// The position of `key`, or `count` or more if it is not there. Reads up to 32 bytes past the end.
HOT u32 find_key(const u16 *keys, u32 count, u16 key) {
  typedef short lanes __attribute__((vector_size(16), aligned(2)));
  short one = (short)key;
  lanes wanted = {one, one, one, one, one, one, one, one};
  for (u32 first = 0; first < count; first += 16) {
    const lanes *group = (const lanes *)(keys + first);
    u32 matches = (u32)__builtin_ia32_pmovmskb128(
        __builtin_ia32_packsswb128(group[0] == wanted, group[1] == wanted));
    if (matches) return first + (u32)__builtin_ctz(matches);
  }
  return count;
}

static inline void copy_bytes(void *to, const void *from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
}

static inline void fill_bytes(void *to, int byte, size_t size) {
  __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(byte) : "memory");
}

// A bit for each byte of the word that is not zero.
static inline u8 nonzero_bytes(u64 word) {
  typedef char bytes __attribute__((vector_size(16)));
  typedef u64 words __attribute__((vector_size(16)));
  return (u8)~__builtin_ia32_pmovmskb128((bytes)((bytes)(words){word, 0} == (bytes){0}));
}

// All 8 bits of each byte that has its bit in the mask.
static inline u64 bits_of_bytes(u8 mask) {
  const u64 each_byte = 0x0101010101010101;
  u64 own_bits = mask * each_byte & 0x8040201008040201;
  return ((own_bits + 0x7f * each_byte) >> 7 & each_byte) * 0xff;
}

enum { ATOMIC_REACH = 48 };

// Whether the next few bytes of code seem to hold an exchange, or an instruction with a lock
// prefix, on memory. It does not decode them, so it can say yes in error.
static inline bool starts_atomic_operation(const u8 *code) {
  enum { LOCK = 0xf0, SIZE_PREFIX = 0x66, LONGEST = 6, TO_REGISTER = 0xc0 };
  for (const u8 *at = code; at < code + ATOMIC_REACH - LONGEST; at++) {
    if (at[0] >> 1 == 0x86 >> 1 && at[1] < TO_REGISTER) return true;
    if (at[0] != LOCK) continue;
    const u8 *opcode = at + 1 + (at[1] == SIZE_PREFIX);
    opcode += *opcode >> 4 == 4; // REX
    bool is_arithmetic = (*opcode < 0x38 && *opcode % 8 < 2) || *opcode >> 2 == 0x80 >> 2 ||
                         *opcode >> 1 == 0xf6 >> 1 || *opcode >= 0xfe;
    if (is_arithmetic ? opcode[1] < TO_REGISTER : *opcode == 0x0f && opcode[1] >= 0xab) return true;
  }
  return false;
}
