// Usage: workload SCENARIO ROUNDS [FDR_OPTIONS]
// Without FDR_OPTIONS, the environment must select basic mode.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <xray/xray_interface.h>
#include <xray/xray_log_interface.h>

#define TRACED [[clang::xray_always_instrument]] __attribute__((noinline))
#define UNTRACED [[clang::xray_never_instrument]]

static thread_local volatile long sink;
static int rounds;

TRACED void spin(int turns) {
  for (int i = 0; i < turns; i++) sink = sink + i;
}

TRACED static int fibonacci(int n) {
  sink = n;
  if (n < 2) return n;
  int sum = fibonacci(n - 1) + fibonacci(n - 2);
  sink = sum;
  return sum;
}

TRACED void tail_callee(int n) { spin(n), sink = n; }
TRACED void tail_caller(int n) { [[clang::musttail]] return tail_callee(n + 1); }

[[clang::xray_log_args(1)]] TRACED void with_argument(long value) { spin(value & 63), sink = 0; }

namespace shapes {
template <class T> struct Box {};
template <class T> TRACED void measure(Box<Box<T>>, int n) { spin(n), sink = n; }
}  // namespace shapes

TRACED void thrower(int n) {
  if (n % 3 == 0) throw n;
  sink = n;
}
TRACED void unwound(int n) { thrower(n), sink = n; }
TRACED void catcher(int n) {
  try {
    unwound(n);
  } catch (int) {
    spin(5);
  }
  sink = n;
}

TRACED void *calls(void *) {
  for (int i = 0; i < rounds; i++) {
    fibonacci(i % 6);
    tail_caller(i * 37 % 200);
    with_argument(i * 0x0101010101010101);
    shapes::measure(shapes::Box<shapes::Box<int>>(), i % 50);
  }
  return nullptr;
}

TRACED void exceptions() {
  for (int i = 0; i < rounds; i++) catcher(i), fibonacci(i % 4);
}

TRACED void events() {
  static const char text[] = "a payload of any length";
  for (int i = 0; i < rounds; i++) {
#if __clang_major__ >= 19  // older programs crash here
    __xray_customevent(text, 1 + i % sizeof text);
#endif
    spin(i);
  }
}

UNTRACED static void threads() {
  pthread_t others[4];
  for (auto &other : others) pthread_create(&other, nullptr, calls, nullptr);
  for (auto &other : others) pthread_join(other, nullptr);
  calls(nullptr);
}

UNTRACED int main(int argc, char **argv) {
  rounds = atoi(argv[2]);
  if (argc > 3) {
    __xray_log_select_mode("xray-fdr");
    __xray_log_init_mode("xray-fdr", argv[3]);
    __xray_patch();
  }
  if (!strcmp(argv[1], "calls")) calls(nullptr);
  if (!strcmp(argv[1], "threads")) threads();
  if (!strcmp(argv[1], "exceptions")) exceptions();
  if (!strcmp(argv[1], "events")) events();
  if (argc > 3) {
    __xray_log_finalize();
    __xray_log_flushLog();
  }
}
