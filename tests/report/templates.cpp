// What is hard on a page: instances of a template, long and odd names, and lines that change.
// The next build differs where NEXT is defined.
#include <cstdlib>
#include <string>
#include <utility>

#define KEPT __attribute__((noinline))

static void *volatile last;

// Each of its objects has cell `Hot` written; none, if that is negative.
template <int Cells, int Hot> struct Record {
  static constexpr int hot = Hot;
  volatile long cells[Cells];
};

template <class T> KEPT T *make() { return new T; }

template <class T> KEPT void fill(int count) {
  for (int i = 0; i < count; i++) {
    T *record = make<T>();
    last = record;
    if (T::hot >= 0) record->cells[T::hot] = 1;
  }
}

template <int...> struct Numbers {};

namespace a_library_with_a_long_name::and_a_long_version_too {
template <class T> struct Document {
  template <int... N> KEPT static char *parse_value(std::integer_sequence<int, N...>) {
    return static_cast<char *>(last = malloc(30000));
  }
};
} // namespace a_library_with_a_long_name::and_a_long_version_too

struct Flags {};
KEPT void operator|(Flags, Flags) { last = malloc(7000); }
KEPT void load() { last = malloc(9000); }
KEPT void load_orders() { last = malloc(11000); }
KEPT void greet(const std::string &) { last = malloc(5000); }
KEPT void needle() { last = malloc(3); }

KEPT void rebalance(int left, int right) {
  last = malloc(left);
  last = calloc(1, right);
}

KEPT void *xmalloc(size_t size) {
  void *block = malloc(size);
  if (!block) abort();
  return block;
}

template <int Size> KEPT void client() {
  for (int i = 0; i < 20; i++) *static_cast<volatile char *>(xmalloc(Size)) = 1;
}

template <int... N> KEPT void clients(std::integer_sequence<int, N...>) {
  (client<100 + 16 * N>(), ...);
}

int main() {
  fill<Record<2, 0>>(100);
  fill<Record<4, 1>>(100);
  fill<Record<4, 3>>(150);
  fill<Record<6, 2>>(100);
  fill<Record<8, 5>>(100);
  fill<Record<10, -1>>(1000);
  fill<Record<12, -1>>(30);
  a_library_with_a_long_name::and_a_long_version_too::Document<Numbers<1, 2>>::parse_value(
      std::make_integer_sequence<int, 700>());
  Flags() | Flags();
  load();
  load_orders();
  greet("");
  needle();
#ifdef NEXT
  rebalance(4000, 1000);
#else
  rebalance(1000, 4000);
#endif
  clients(std::make_integer_sequence<int, 8>());
}
