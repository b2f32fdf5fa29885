// Functions with internal linkage, which GCC describes without a linkage name.
#include <stdlib.h>

#define APART __attribute__((noinline))
#define INLINED __attribute__((always_inline))
void *volatile keep;

namespace app {
namespace {
struct Reader {
  APART void fill() { keep = malloc(101); }
  APART void fill(const char *) { keep = malloc(102); }
  INLINED void grow() { keep = malloc(103); }
};
struct Writer {
  APART void fill() { keep = malloc(104); }
  INLINED void grow() { keep = malloc(105); }
};
} // namespace
APART static void reset(int) { keep = malloc(106); }
extern "C" APART void app_start() { keep = malloc(107); }
} // namespace app

APART void parse(int) {
  auto first = []() APART { keep = malloc(108); };
  auto second = []() INLINED { keep = malloc(109); };
  second(), first();
}

int main() {
  app::Reader reader;
  app::Writer writer;
  reader.fill(), reader.fill(""), reader.grow(), writer.fill(), writer.grow();
  app::reset(1), app::app_start(), parse(1);
  [] () APART { keep = malloc(110); }();
  return keep == nullptr;
}
