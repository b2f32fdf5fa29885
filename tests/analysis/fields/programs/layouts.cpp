// Layouts of every kind, one object of each.
#include <complex>
#include <map>
#include <string>

struct Padded { char a; double b; char c; int d; char e; };
struct Bits { char a; unsigned b : 3, c : 9; long d; unsigned long e : 40; char f; };
union Either { char letter; double number; int parts[3]; };
struct Nest { char a; Padded inner; Either either; short grid[2][3]; struct { int x, y; }; };
struct Base { virtual ~Base() {} int a; };
struct Derived : Base { char b; long c; char d; };
struct Empty {};
struct Plain { long a; char b; };
struct Mixed : Empty, Plain { char c; long d; char e; };
struct Shadow : Plain { long a; };
struct Shared : virtual Plain { char c; long d; char e; };
struct __attribute__((packed)) Packed { char a; long b; char c; };
struct Aligned { char a; alignas(32) int b; char c[40]; long d; };
struct alignas(64) Line { char a; long b; char c; };
struct Gaps { char a; int : 24; long b; char c; int : 0; char d; };
enum class Small : char { one };
struct Scalars {
  Small a; long double b; bool c; std::complex<float> d; void (*e)(int); char f;
  int Plain::*g; void (Base::*h)(); const volatile char *const *i;
};
struct Holder { char a; std::string text; char b; std::map<int, int> map; };

void *volatile kept;
template <class T> void allocate_one() {
  T *object = new T;
  kept = object;
}
template <class... T> void allocate() { (allocate_one<T>(), ...); }

int main() {
  allocate<Padded, Bits, Either, Nest, Derived, Mixed, Shadow, Shared, Packed, Aligned, Line>();
  allocate<Gaps, Scalars, Holder>();
}
