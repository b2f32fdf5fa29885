// Exceptions, the program's own backtrace, and static destructors, under the probe's unwinder.
#include <stdexcept>
#include <string>
#include <unwind.h>
#include <vector>

static char *volatile sink;

struct Farewell {
  std::vector<char> held = std::vector<char>(500000);
  ~Farewell() { say_farewell(); }
  __attribute__((noinline)) static void say_farewell() { sink = new char[600000]; }
} farewell;

__attribute__((noinline)) static void fail(int depth) {
  std::string text(100, 'x');
  sink = text.data();
  if (!depth) throw std::runtime_error(text);
  fail(depth - 1);
}

static _Unwind_Reason_Code count_frame(_Unwind_Context *context, void *count) {
  *static_cast<int *>(count) += _Unwind_GetIP(context) != 0;
  return _URC_NO_REASON;
}

int main() {
  int caught = 0, frames = 0;
  for (int round = 0; round < 50; round++) {
    try {
      fail(3);
    } catch (const std::runtime_error &) {
      caught++;
    }
  }
  _Unwind_Backtrace(count_frame, &frames);
  return caught == 50 ? frames : 0;
}
