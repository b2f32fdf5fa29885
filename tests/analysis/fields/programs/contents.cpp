// Each field's name says what its reads, writes and values show.
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include <sys/random.h>

#define SITE __attribute__((noinline)) static

enum { OBJECTS = 100 };

struct Item {
  long plain;
  volatile long never_read;
  void *volatile always_null;
  void *volatile null_at_both_ends;
  std::unique_ptr<int> null_owner;
  volatile long one_value;
  volatile long one_value_for_each_site;
  volatile long read_before_it_is_set;
  volatile int small_varied, small_one_value;
  volatile long always_zero;
  volatile long set_in_one_object;
  long atomic_counter;
  long copied_out;
  unsigned char from_the_kernel[16];
};

struct Point {
  volatile double x, never_read;
  Point *volatile always_null;
  char unused_end[104];
  Point(double at) : x(at), never_read(at + 1), always_null(nullptr) {}
  Point(const Point &) = delete;
  Point(Point &&other) : Point(other.x) {}
};

volatile long sink;
volatile size_t eight = 8;

SITE void use(Item *item, int number, int site) {
  item->plain = number;
  item->never_read = number;
  item->null_at_both_ends = item;
  sink = item->null_at_both_ends != nullptr;
  item->null_at_both_ends = nullptr;
  item->one_value = 0x5ec2e75ec2e7;
  item->one_value_for_each_site = site;
  sink = item->read_before_it_is_set;
  item->read_before_it_is_set = 1;
  item->small_varied = number;
  item->small_one_value = 7;
  if (number == 50) item->set_in_one_object = 3;
  __atomic_fetch_add(&item->atomic_counter, number, __ATOMIC_RELAXED);
  item->copied_out = number;
  long copy;
  memcpy(&copy, &item->copied_out, eight);
  sink = copy + getrandom(item->from_the_kernel, sizeof item->from_the_kernel, 0);
}

SITE void read(Item *item) {
  sink = item->plain + (item->always_null != nullptr) + (item->null_owner != nullptr);
  sink = item->one_value + item->one_value_for_each_site + item->read_before_it_is_set;
  sink = item->small_varied + item->small_one_value + item->always_zero + item->set_in_one_object;
}

SITE void items(int site) {
  for (int number = 0; number < OBJECTS / 2; number++) {
    Item *item = new Item();
    use(item, number + 50 * site, site + 1);
    read(item);
    if (number % 2) delete item;
  }
}

std::vector<long> grown, reserved_exactly;
std::vector<Point> points;
std::vector<std::string> texts(10);

SITE void grow() { // to 128 items
  for (long number = 0; number < 65; number++) grown.push_back(number);
}

SITE void reserve_exactly() {
  reserved_exactly.reserve(1000);
  for (long number = 0; number < 1000; number++) reserved_exactly.push_back(number);
}

SITE void fill_points() {
  points.reserve(OBJECTS);
  for (int number = 0; number < OBJECTS; number++) points.emplace_back(number);
  for (Point &point : points) sink = point.x + (point.always_null != nullptr);
}

SITE void reserve_text() {
  for (std::string &text : texts) text.reserve(999), text.append(199, 'x');
}

int main() {
  items(0);
  items(1);
  grow();
  reserve_exactly();
  fill_points();
  reserve_text();
}
