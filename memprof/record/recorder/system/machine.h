// Everything that is particular to x86-64.
#pragma once
#include "system/base.h"

#if !defined(__x86_64__) || !defined(__linux__)
#error "the recorder is for x86-64 Linux"
#endif

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <sys/user.h>

enum { CACHE_LINE = 64, PAGE_BITS = 12, PAGE = 1 << PAGE_BITS, ADDRESS_BITS = 47 };

enum { SYSTEM_CALL_BYTES = 7 }; // `mov $NUMBER, %eax` and `syscall`

// The first byte of the system call that a signal has ended with EINTR, or 0.
static inline u64 interrupted_call(const ucontext_t *context) {
  const greg_t *registers = context->uc_mcontext.gregs;
  return registers[REG_RAX] == -EINTR ? (u64)registers[REG_RIP] - SYSTEM_CALL_BYTES : 0;
}

// Steps back to it, if it loads its number right there, as libc's wrappers do.
static inline void repeat_call(ucontext_t *context, const u8 *code) {
  if (code[0] == 0xb8 && !code[3] && !code[4] && code[5] == 0x0f && code[6] == 0x05)
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)code;
}

// DWARF's numbers of the registers that the unwinder follows.
enum { FRAME_POINTER = 6, STACK_POINTER = 7, RETURN_ADDRESS = 16 };

// Where the kernel saves those registers, counted from the stack pointer of a signal's frame.
enum { SIGNAL_BP_AT = 120, SIGNAL_SP_AT = 160, SIGNAL_PC_AT = 168 };

struct frame {
  u64 pc, sp, bp; // pc is a return address
  u64 callee;     // of a stack's first frame: the `enum entry_point` that it has called
};

// The registers of the caller of the current function.
#define CALLER CALLER_OF(0)
#define CALLER_OF(callee) frame_above(__builtin_frame_address(0), callee)
static inline struct frame frame_above(const u64 *frame_address, u64 callee) {
  return (struct frame){frame_address[1], (u64)(frame_address + 2), frame_address[0], callee};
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

// What a scan of the heap needs.

enum {
  RED_ZONE = 128,        // bytes below the stack pointer that a function may use
  KEPT_BELOW_FRAME = 40, // the registers that a function with a frame pointer pushes after it
  THREAD_ID_AT = 0x2d0,  // in glibc's struct pthread
  VECTOR_REGISTER_SET = NT_X86_XSTATE,
};

// The registers that a call leaves unchanged.
struct kept_registers {
  u64 rbx, rbp, r12, r13, r14, r15;
};

// Also returns where the calling function is.
HOT struct frame keep_registers(struct kept_registers *kept) {
  struct frame here = {0};
  __asm__ volatile("mov %%rbx, (%2); mov %%rbp, 8(%2); mov %%r12, 16(%2); mov %%r13, 24(%2)\n"
                   "mov %%r14, 32(%2); mov %%r15, 40(%2); lea 0(%%rip), %0; mov %%rsp, %1"
                   : "=&a"(here.pc), "=&c"(here.sp)
                   : "d"(kept)
                   : "memory");
  return here;
}

static inline struct frame frame_of_stopped(const struct user_regs_struct *registers) {
  return (struct frame){registers->rip, registers->rsp, registers->rbp, 0};
}

// If a stopped thread's system call has failed with EINTR, makes the kernel repeat it instead.
static inline bool restart_interrupted_call(struct user_regs_struct *registers) {
  enum { INTERRUPTED = -4, RESTART_UNLESS_HANDLED = -514, CLOSE = 3 };
  i64 call = (i64)registers->orig_rax;
  if (call < 0 || call == CLOSE || (i64)registers->rax != INTERRUPTED) return false;
  registers->rax = (u64)RESTART_UNLESS_HANDLED;
  return true;
}

// Returns the child's id or -errno. `function` must not return.
static inline long clone_with_stack(long flags, void *stack_top, void (*function)(void)) {
  long result = SYS_clone;
  __asm__ volatile("syscall; test %%rax, %%rax; jnz 1f; call *%%rbx; 1:"
                   : "+a"(result)
                   : "D"(flags), "S"(stack_top), "b"(function)
                   : "rcx", "r11", "memory", "cc");
  return result;
}

// Returns false if the source could not be read. It needs `survive_faults_in_copies`.
static inline bool copy_unless_fault(void *to, u64 from, size_t size) {
  __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
  return !size;
}

static inline void skip_faulting_copy(int signal, siginfo_t *info, void *context) {
  enum { REP_MOVSB = 0xa4f3 };
  greg_t *pc = &((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
  (void)info;
  if (*(const u16 *)*pc != REP_MOVSB) system_call(SYS_exit_group, signal, 0, 0, 0, 0, 0);
  *pc += 2;
}

// Handles the signal in this process, which it ends if the fault is not that of a copy.
static inline bool survive_faults_in_copies(int signal) {
  enum { HAS_RESTORER = 0x4000000 };
  u64 action[] = {(u64)skip_faulting_copy, SA_SIGINFO | HAS_RESTORER, 0, 0};
  u64 mask = 1UL << (signal - 1);
  __asm__("lea 1f(%%rip), %0; jmp 2f; 1: mov %1, %%eax; syscall; 2:"
          : "=r"(action[2])
          : "i"(SYS_rt_sigreturn));
  return !system_call(SYS_rt_sigaction, signal, (long)action, 0, sizeof mask, 0, 0) &&
         !system_call(SYS_rt_sigprocmask, SIG_UNBLOCK, (long)&mask, 0, sizeof mask, 0, 0);
}
