// Types whose layouts and accesses are known by construction. With -DSLIM, the advice is followed.
//
//   type      objects  what it shows
//   Order       2,000  padding, and a note that no order has
//   Particle    1,000  an array; two hot fields on two cache lines
//   Quote         500  a struct in the nodes of a std::map
#include <map>
#include <memory>
#include <vector>

#ifndef SLIM
struct Order {
  bool is_open;
  long id;
  bool is_urgent;
  double price;
  char note[96];
  int quantity;
};
#else
struct Order {
  long id;
  double price;
  int quantity;
  bool is_open;
  bool is_urgent;
  char *note = nullptr;
};
#endif

struct Particle {
  double x;
  double colour[7];
  double mass;
  double speed;
};

struct Quote {
  char side;
  double bid;
  unsigned is_firm : 1;
  unsigned venue : 7;
};

__attribute__((noinline)) Order *place(long id) {
  Order *order = new Order;
  order->is_open = true;
  order->id = id;
  order->is_urgent = id % 10 == 0;
  order->price = 9.5;
  order->quantity = 3;
  return order;
}

__attribute__((noinline)) double value(const Order &order) { return order.price * order.quantity; }

__attribute__((noinline)) void step(Particle &particle) { particle.x += particle.speed; }

__attribute__((noinline)) void repaint(Particle &particle) {
  for (double &part : particle.colour) part += particle.mass;
}

volatile double sink;

int main() {
  std::vector<std::unique_ptr<Order>> orders;
  orders.reserve(2000);
  for (long id = 0; id < 2000; ++id) orders.emplace_back(place(id));
  for (int round = 0; round < 50; ++round)
    for (const auto &order : orders) sink = value(*order);

  std::vector<Particle> particles(1000);
  for (Particle &particle : particles) repaint(particle);
  for (int round = 0; round < 60; ++round)
    for (Particle &particle : particles) step(particle);

  std::map<long, Quote> quotes;
  for (long time = 0; time < 500; ++time) quotes[time] = Quote{'b', 1.5, 1, 4};
  for (const auto &[time, quote] : quotes) sink = quote.bid;
}
