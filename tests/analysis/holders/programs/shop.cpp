// Each block of 1000 bytes or more is held by one field, and has a size that no other has.
#include <cstdlib>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <unistd.h>
#include <unordered_map>
#include <vector>

struct Shop;
struct Order {
  Shop *shop;
  std::string note;
};
struct Customer {
  std::string address;
  std::weak_ptr<Customer> referrer;
};
struct Printer {
  virtual ~Printer() = default;
};
struct Laser : Printer {
  std::vector<char> page = std::vector<char>(70000);
};
struct Folder {
  std::string title;
  std::vector<Folder> children;
};
struct Index {
  std::map<int, std::string> titles;
  std::unordered_map<int, std::pair<int, std::unique_ptr<char[]>>> covers;
};
struct Shop {
  std::vector<std::unique_ptr<Order>> orders;
  std::list<std::shared_ptr<Customer>> customers;
  std::deque<Order> returns;
  Index index;
  std::unique_ptr<Printer> printer;
  Folder archive;
};

Shop *g_shop;
Order *g_last_order;
std::vector<Order *> g_recent;
std::vector<std::string_view> g_views;
thread_local std::string t_scratch;

static void fill(Folder &folder, int depth) {
  folder.title.assign(1500, 't');
  folder.children.resize(depth ? 2 : 0);
  for (Folder &child : folder.children) fill(child, depth - 1);
}

__attribute__((noinline)) static void open_shop() {
  g_shop = new Shop;
  for (int number = 0; number < 300; number++) {
    g_shop->orders.push_back(std::make_unique<Order>(Order{g_shop, std::string(1000, 'n')}));
    g_last_order = g_shop->orders.back().get();
    g_recent.push_back(g_last_order);
    g_views.push_back(g_last_order->note);
  }
  for (int number = 0; number < 200; number++) {
    auto customer = std::make_shared<Customer>();
    customer->address = std::string(1100, 'a');
    if (number) customer->referrer = g_shop->customers.back();
    g_shop->customers.push_back(customer);
    g_shop->returns.push_back(Order{g_shop, std::string(1200, 'r')});
    g_shop->index.titles[number] = std::string(1300, 'i');
    g_shop->index.covers[number].second.reset(new char[1400]);
  }
  g_shop->printer = std::make_unique<Laser>();
  fill(g_shop->archive, 5);
}

struct Session {
  std::vector<int> history = std::vector<int>(20000);
  long visits[8] = {};
};

__attribute__((noinline)) void keep(const void *pointer) { asm volatile("" : : "r"(pointer) : "memory"); }

int main() {
  Session session;
  keep(&session);
  open_shop();
  t_scratch = std::string(50000, 's');
  Order *temporary = g_shop->orders[7].get();
  keep(&temporary);
  keep(&t_scratch);
  if (getpid()) _exit(0);
  keep(&session);
}
