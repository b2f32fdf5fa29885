// The bytes of the side file, as schemas/side_file.py declares them.
#include "probe.h"

enum { VERSION = 1, CHECKED_RAW_BYTES = 1 << 16, ADLER_MODULUS = 65521, ADLER_RUN = 4096 };

struct head {
  char magic[8];
  u64 version;
  u64 token, pid, flags;
  struct ending ending;
  u64 raw_size, raw_checksum;
  u64 peak_time, peak_size, sample_after_peak;
  char name[16];
};

static u64 adler32(const u8 *data, size_t size) {
  u64 low = 1;
  u64 high = 0;
  for (size_t at = 0; at < size; at++) {
    low += data[at];
    high += low;
    if (at % ADLER_RUN == 0) {
      low %= ADLER_MODULUS;
      high %= ADLER_MODULUS;
    }
  }
  return high % ADLER_MODULUS << 16 | low % ADLER_MODULUS;
}

static u64 checksum_of_start(long file) {
  static u8 start[CHECKED_RAW_BYTES];
  long size = SYSTEM(pread64, file, start, sizeof start, 0);
  return adler32(start, size > 0 ? (size_t)size : 0);
}

static bool append_table(struct buffer *out, const struct buffer *table, size_t row_size) {
  u64 count = table->size / row_size;
  return append(out, &count, sizeof count) && append(out, table->data, table->size);
}

bool make_side_file(struct buffer *out, struct ending ending, long raw_file, u64 raw_size) {
  struct head head = {
      .magic = {'\x81', 'm', 'p', 'p', 'r', 'o', 'b', 'e'},
      .version = VERSION,
      .token = process.token,
      .pid = process.pid,
      .flags = process.flags,
      .ending = ending,
      .raw_size = raw_size,
      .raw_checksum = checksum_of_start(raw_file),
      .peak_time = totals.peak_time,
      .peak_size = totals.peak_size,
      .sample_after_peak = totals.sample_after_peak,
  };
  __builtin_memcpy(head.name, process.name, sizeof head.name);
  if (!append(out, &head, sizeof head) || !append_contexts(out) ||
      !append_table(out, &totals.samples, sizeof(struct sample)) ||
      !append_table(out, &totals.changes, sizeof(struct change)) || !append_modules(out))
    return false;
  u64 checksum = adler32(out->data, out->size);
  return append(out, &checksum, sizeof checksum);
}
