// Reads and writes the memory of unsafe.c, unseen.
void fill(void *bytes, int count, int seed) {
  for (int i = 0; i < count; i++) ((volatile char *)bytes)[i] = 1 + seed + i;
}

int sum(const void *bytes, int count) {
  int total = 0;
  for (int i = 0; i < count; i++) total += ((const volatile char *)bytes)[i];
  return total;
}
