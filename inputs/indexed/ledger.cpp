// The shared library of cache.cpp: 5,000 bytes, cold.
char *open_ledger() {
  char *ledger = new char[5000];
  asm volatile("" : : "r"(ledger) : "memory");
  return ledger;
}
