// Types that are hard to draw, and counts that LLVM's runtime caps.
struct Options {
  long id;
  unsigned is_open : 1;
  unsigned level : 10;
  unsigned mode : 3;
};
struct Page {
  long number;
  char bytes[8192];
  long checksum;
};
struct Counter {
  volatile long busy;
  volatile long quiet;
};
struct FirstKindOfRecordWithALongName {};
struct SecondKindOfRecordWithALongName {};

#define KEPT __attribute__((noinline))
static void *volatile last;

template <class Kind> KEPT void reserve() { last = new char[900]; }

KEPT void count() {
  Counter *counter = new Counter;
  for (int i = 0; i < 1000; i++) counter->busy = i;
  counter->quiet = 1;
  last = counter;
}

KEPT void configure() {
  Options *options = new Options;
  options->id = 1;
  last = options;
}

KEPT void paginate() {
  Page *page = new Page;
  page->number = 1;
  last = page;
}

int main() {
  count();
  configure();
  paginate();
  reserve<FirstKindOfRecordWithALongName>();
  reserve<SecondKindOfRecordWithALongName>();
}
