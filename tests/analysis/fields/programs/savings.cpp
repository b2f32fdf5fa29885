// Structs in blocks, arrays and containers' nodes. With -DSLIM, the advice is followed.
#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#ifdef SLIM
#define MEMBERS char a, c, e; long b, d
#else
#define MEMBERS char a; long b; char c; long d; char e
#endif
struct Kept { MEMBERS; };
struct Churned { MEMBERS; long more[2]; };
struct Item { MEMBERS; };
struct Value { MEMBERS; };
struct Key {
  MEMBERS;
  bool operator<(const Key &other) const { return b < other.b; }
  bool operator==(const Key &other) const { return b == other.b; }
};
struct Hash {
  size_t operator()(const Key &key) const { return key.b; }
};
struct Small { char a; long b; char c; };

void *volatile kept;

int main() {
  for (int n = 0; n < 5000; n++) delete static_cast<Churned *>(kept = new Churned);
  std::map<Key, Value> map;
  std::unordered_map<Key, int, Hash> table;
  std::list<Value> list;
  std::vector<std::shared_ptr<Value>> shared(100);
  std::vector<Item> items(100);
  kept = items.data();
  for (int n = 0; n < 100; n++) {
    Key key{};
    key.b = n;
    map[key], table[key];
    kept = &list.emplace_back();
    shared[n] = std::make_shared<Value>();
  }
  for (int n = 0; n < 1000; n++) kept = new Kept, kept = new Small;
}
