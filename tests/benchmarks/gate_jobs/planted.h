// Put in front of each edited file. PLANTED=N in the environment switches on regression N.
extern char *planted_getenv(const char *) __asm__("getenv");

static inline int planted(int number) {
  const char *chosen = planted_getenv("PLANTED");
  return chosen && *chosen == '0' + number;
}

#define GROWN(number, size) (planted(number) ? (size) + ((size) + 3) / 4 : (size))

// Frees a block only at exit, so that it is no leak.
static struct {
  void *block;
  void (*release)(void *);
} kept_blocks[1 << 16];
static int kept_count;

static inline void keep(void *block, void (*release)(void *)) {
  kept_blocks[kept_count].block = block;
  kept_blocks[kept_count++].release = release;
}

__attribute__((destructor)) static void release_kept_blocks(void) {
  while (kept_count--) kept_blocks[kept_count].release(kept_blocks[kept_count].block);
}
