// A CASE allocates one kind of block. Its comment gives the type, the shape and the prefix that are
// true. A * stands for any text.
#include <cstdlib>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "elsewhere.h"

#define CASE(name) extern "C" __attribute__((noinline, used)) void name()

namespace north { struct Item { long a, b; }; }
namespace south { struct Item { double x, y; }; }
namespace { struct Hidden { int a; long b; }; }

struct Shape { virtual ~Shape() {} int sides = 0; };
struct Square : Shape { Square() { sides = 4; } };
struct Counted { ~Counted(); long value; };
template <class T, int N> struct Ring { T items[N]; int at; };
struct Outer { struct Inner { char tag; long value; }; };
struct Value { char tag; double amount; };

void *volatile kept;
volatile int four = 4;
// The compiler leaves out a type that nothing has.
__attribute__((used)) struct { north::Item a; south::Item b; Hidden c; Outer::Inner d; } described;
Counted::~Counted() { kept = this; }
__attribute__((noinline)) void keep(void *block) { kept = block; }

template <class T> __attribute__((noinline)) T *make() { return new T(); }

CASE(first_namesake) {  // north::Item object
  keep(new north::Item);
}

namespace south {
__attribute__((noinline)) void allocate() { keep(new Item); }
}  // namespace south

CASE(second_namesake) {  // south::Item object
  south::allocate();
}

CASE(anonymous_namespace) {  // (anonymous namespace)::Hidden object
  keep(new Hidden);
}

CASE(derived_of_equal_size) {  // Square object
  Shape *shape = new Square;
  keep(shape);
}

CASE(counted_array) {  // Counted array 8
  keep(new Counted[four]);
}

CASE(plain_array) {  // Value array
  keep(new Value[four]);
}

CASE(templated) {  // Ring<short*, 3> object
  keep(make<Ring<short, 3>>());
}

CASE(nested) {  // Outer::Inner object
  keep(new Outer::Inner);
}

CASE(defined_elsewhere) {  // Elsewhere object
  keep(new Elsewhere(four));
}

CASE(in_vector) {  // Value array
  std::vector<Value> values(four);
  keep(values.data());
}

CASE(in_list) {  // std::*ist_node<Value* object
  std::list<Value> values(1);
  keep(&values.front());
}

CASE(in_map) {  // std::*tree_node<*Value* object
  std::map<int, Value> values;
  keep(&values[+four]);
}

CASE(in_shared) {  // std::*<Value,* object
  keep(std::make_shared<Value>().get());
}

CASE(in_unique) {  // Value object
  keep(std::make_unique<Value>().get());
}

CASE(in_string) {  // char array
  std::string text(10 * four, 'x');
  keep(text.data());
}

CASE(in_function) {  // (anonymous struct at sites.cpp:*) object
  long a = four, b = four, c = four;
  std::function<long()> sum = [=] { return a + b + c; };
  keep(&sum);
}

CASE(by_malloc) {  // Value object
  keep(static_cast<Value *>(std::malloc(16)));
}

int main() {
  first_namesake(), second_namesake(), anonymous_namespace(), derived_of_equal_size();
  counted_array(), plain_array(), templated(), nested(), defined_elsewhere(), in_vector();
  in_list(), in_map(), in_shared(), in_unique(), in_string(), in_function(), by_malloc();
}
