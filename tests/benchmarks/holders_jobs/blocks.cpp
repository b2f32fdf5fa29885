// `blocks N [unscanned]` exits with N live blocks: in a hash table, a tree and a list, with strings.
#include <cstdlib>
#include <list>
#include <map>
#include <string>
#include <sys/prctl.h>
#include <unordered_map>

struct Item {
  std::string name;
  Item *related;
};
struct Store {
  std::unordered_map<unsigned long, Item> by_hash;
  std::map<unsigned long, Item *> sorted;
  std::list<Item *> recent;
} *g_store;

int main(int count, char **words) {
  g_store = new Store;
  Item *previous = nullptr;
  for (unsigned long number = 0, items = atol(words[1]) / 4; number < items; number++) {
    unsigned long key = number * 0x9E3779B97F4A7C15;
    previous = &(g_store->by_hash[key] = Item{std::string(30, 'n'), previous});
    g_store->sorted.emplace_hint(g_store->sorted.end(), number, previous);
    g_store->recent.push_back(previous);
  }
  asm volatile("" : : "r"(new char[7]) : "memory"); // with a leak, the scan makes all its passes
  if (count > 2) prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
}
