inline __attribute__((noinline)) char *mine() { return new char[4000]; }
