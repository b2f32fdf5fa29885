// With EDITED there is one more lambda in front of each group, so all the others are renumbered.
#include <coroutine>

#define APART __attribute__((noinline))
#ifndef SECOND
#define SECOND 2000
#endif
char *volatile keep;

template <class F> APART void call(F function) { keep = new char[function()]; }

inline APART void in_a_header() {
#ifdef EDITED
  []() APART { keep = nullptr; }();
#endif
  []() APART { keep = new char[300]; }();
}

struct Task {
  struct promise_type {
    Task get_return_object() { return {std::coroutine_handle<promise_type>::from_promise(*this)}; }
    std::suspend_never initial_suspend() { return {}; }
    std::suspend_never final_suspend() noexcept { return {}; }
    void return_void() {}
    void unhandled_exception() {}
  };
  std::coroutine_handle<> handle;
};

APART Task work() {
#ifndef EDITED
  keep = new char[700];
#endif
  co_await std::suspend_always();
#ifdef EDITED
  keep = new char[700];
#endif
}

int main() {
#ifdef EDITED
  []() APART { keep = nullptr; }();
#endif
  []() APART { keep = new char[50000]; }();
  []() APART { keep = new char[SECOND]; }();
  call([] { return 400; });
  call([] { return 500; });
  in_a_header();
  __builtin_coro_resume(work().handle.address());
}
