// The heap has its peak while a vector moves to a larger buffer, and is empty at the end.
#include <vector>

struct Log {
  std::vector<long> times;
};

__attribute__((noinline)) void add(Log &log, long time) { log.times.push_back(time); }

int main() {
  static Log log;
  for (long time = 0; time <= 1 << 17; time++) add(log, time);
}
