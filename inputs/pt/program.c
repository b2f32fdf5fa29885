// A program without libc whose whole run is recorded, instruction by instruction, in steps.txt.gz.
#define FUNCTION __attribute__((noinline))

static volatile long sink;

FUNCTION static long system_call(long number, long argument) {
  long result;
  __asm__ volatile("syscall" : "=a"(result) : "a"(number), "D"(argument) : "rcx", "r11", "memory");
  return result;
}

FUNCTION long fibonacci(int n) {
  sink = n;
  if (n < 2) return n;
  long sum = fibonacci(n - 1) + fibonacci(n - 2);
  sink = sum;
  return sum;
}

FUNCTION int ascending(long a, long b) { return a < b; }
FUNCTION int descending(long a, long b) { return ascending(b, a); }  // a tail call

FUNCTION void sort(long *values, int count, int (*before)(long, long)) {
  for (int i = 1; i < count; i++)
    for (int j = i; j > 0 && before(values[j], values[j - 1]); j--) {
      long moved = values[j];
      values[j] = values[j - 1];
      values[j - 1] = moved;
    }
}

FUNCTION void fill(long *values, int count, unsigned long seed) {
  for (int i = 0; i < count; i++) {
    seed = seed * 6364136223846793005 + 1442695040888963407;
    values[i] = seed >> 40;
  }
}

// Never called. A trace that claims to come here loops for ever.
FUNCTION void hang(void) {
  for (;;) sink = 1;
}

void _start(void) {
  enum { COUNT = 24, GETPID = 39, EXIT = 60 };
  static long values[COUNT];
  for (int round = 0; round < 4; round++) {
    fill(values, COUNT, round);
    sort(values, COUNT, round % 2 ? ascending : descending);
    system_call(GETPID, 0);
    fibonacci(7 + round);
  }
  system_call(EXIT, 0);
}
