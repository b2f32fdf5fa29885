// With -DLIBRARY, a library whose constructor calls the program's own operator new. That is
// instrumented, and runs before any constructor of the program.
#include <cstdlib>
#include <new>

#ifdef LIBRARY
int *made_early = new int(7);
#else
extern int *made_early;
static volatile int calls;

void *operator new(std::size_t size) {
  calls = calls + 1;
  return std::malloc(size);
}
void operator delete(void *block) noexcept { std::free(block); }

int main() { return *made_early == 7 && calls == 1 ? 0 : 1; }
#endif
