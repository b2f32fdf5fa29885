// No descriptor stays open, as the program could see it or close it. The file starts large and
// sparse, and each further mapping is made from the last page of the one before.
#include "file/file.h"

#include "file/file_names.h"
#include "file/process.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>

enum {
  FIRST_MAPPING = 1 << 18,
  LARGEST_STEP = 1 << 24,
  FIRST_LENGTH = 1 << 26,
  FIRST_EXTENT = 1 << 11,
  LARGEST_TABLE_EXTENT = 1 << 18,
  POPULATE_WRITE = 23, // MADV_POPULATE_WRITE, from Linux 5.14
};
static const u64 LONGEST_FILE = 4UL << 30;

static struct file {
  u32 lock;
  u64 inode, length;
  u64 backed_end;  // the disk has room for all bytes before this offset
  u64 mapped_end;  // the offset at which the newest mapping ends
  char *file_base; // where offset 0 would be in that mapping
} file;

// A longer file would get the program a SIGXFSZ.
static u64 longest_allowed(void) {
  struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
  SYSTEM(prlimit64, 0, RLIMIT_FSIZE, NULL, &limit);
  return smaller(limit.rlim_cur, LONGEST_FILE) / PAGE * PAGE;
}

static bool set_length(u64 length) {
  struct stat status = {0};
  if (os.is_sandboxed || SYSTEM(newfstatat, AT_FDCWD, recording_path.text, &status, 0))
    return false;
  if (status.st_ino != file.inode || SYSTEM(truncate, recording_path.text, length)) return false;
  file.length = length;
  return true;
}

// Lets the kernel make the first write to each page. On a full disk it then reports an error,
// where a write of ours would get a SIGBUS.
static bool back_pages(u64 end) {
  char *first = file.file_base + file.backed_end;
  u64 size = end - file.backed_end;
  long error = SYSTEM(madvise, first, size, POPULATE_WRITE);
  if (error && error != -EINVAL) return false;
  for (u64 at = 0; error && at < size; at += PAGE) {
    if (SYSTEM(clock_gettime, CLOCK_MONOTONIC, first + at)) return false;
    fill_bytes(first + at, 0, sizeof(struct timespec));
  }
  file.backed_end = end;
  return true;
}

// The new mapping overlaps the last one by a page, and so an extent is always in one piece.
static bool map_up_to(u64 end) {
  u64 start = (process.header->size - 1) / PAGE * PAGE;
  u64 size = larger(end - start, smaller(2 * file.mapped_end, LARGEST_STEP));
  long address = SYSTEM(mremap, file.file_base + start, 0, size, MREMAP_MAYMOVE);
  if (address < 0) return false;
  SYSTEM(madvise, address, size, MADV_RANDOM);
  file.file_base = (char *)address - start;
  file.mapped_end = start + size;
  return true;
}

static bool make_room(u64 end) {
  end = round_up(end, PAGE);
  if (end > file.length && (os.is_sandboxed || end > longest_allowed() ||
                            !set_length(smaller(2 * end, longest_allowed()))))
    return false;
  if (end > file.mapped_end && !map_up_to(end)) return false;
  return end <= file.backed_end || back_pages(end);
}

static bool map_header(long descriptor) {
  struct stat status = {0};
  u64 length = smaller(recording_path.text[0] ? FIRST_LENGTH : LONGEST_FILE, longest_allowed());
  if (SYSTEM(ftruncate, descriptor, length) || SYSTEM(fstat, descriptor, &status)) return false;
  long address = SYSTEM(mmap, 0, FIRST_MAPPING, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor);
  if (address < 0) return false;
  SYSTEM(madvise, address, FIRST_MAPPING, MADV_DONTFORK);
  SYSTEM(madvise, address, FIRST_MAPPING, MADV_RANDOM); // no read-ahead into the sparse part
  file = (struct file){0, status.st_ino, length, 0, FIRST_MAPPING, (char *)address};
  return back_pages(PAGE);
}

bool open_file(u64 pid, u64 token) {
  long descriptor = longest_allowed() ? create_recording_file(pid, token) : -1;
  if (descriptor < 0) return false;
  bool is_mapped = map_header(descriptor);
  if (!is_mapped) SYSTEM(ftruncate, descriptor, 0); // an empty file means that there was no room
  SYSTEM(close, descriptor);
  if (!is_mapped) return false;
  struct header *header = (struct header *)file.file_base;
  header->version = FILE_VERSION;
  header->token = token;
  header->pid = pid;
  header->size = sizeof *header;
  header->rss_interval = 1;
  header->start_time = nanoseconds(CLOCK_MONOTONIC);
  copy_bytes(header->magic, "\x81mpprobe", sizeof header->magic);
  process.header = header;
  return true;
}

u64 file_inode(void) { return file.inode; }

void trim_file(void) {
  if (!try_lock(&file.lock)) return;
  set_length(file.backed_end);
  unlock(&file.lock);
}

static struct extent *new_extent(enum extent_kind kind, u32 owner, u64 capacity, i64 revision) {
  if (!take_lock(&file.lock)) return NULL;
  struct extent *extent = NULL;
  capacity = round_up(capacity, CACHE_LINE);
  u64 start = process.header->size;
  u64 end = start + sizeof *extent + capacity;
  if (make_room(end)) {
    extent = (struct extent *)(file.file_base + start);
    *extent = (struct extent){kind, owner, capacity, 0, revision, {0}};
    STORE(process.header->size, end);
  } else {
    stop_recording(RAN_OUT_OF_ROOM);
  }
  unlock(&file.lock);
  return extent;
}

void *reserve_record(struct table *table, enum extent_kind kind, u32 owner, u64 size) {
  struct extent *last = table->last;
  if (!last || last->size + size > last->capacity) {
    u64 usual = last ? smaller(2 * last->capacity, LARGEST_TABLE_EXTENT) : FIRST_EXTENT;
    last = new_extent(kind, owner, larger(size, usual), 0);
    if (!last) return NULL;
    table->last = last;
  }
  return (char *)records_of(last) + last->size;
}

bool append_record(struct table *table, enum extent_kind kind, const void *record, u64 size) {
  void *room = reserve_record(table, kind, 0, size);
  if (!room) return false;
  copy_bytes(room, record, size);
  commit_record(table->last, size);
  return true;
}

// Gives the whole pages of an extent back to the file system.
static void discard(struct extent *extent) {
  u64 start = round_up((u64)records_of(extent), PAGE);
  u64 end = ((u64)records_of(extent) + extent->capacity) / PAGE * PAGE;
  if (start < end) SYSTEM(madvise, start, end - start, MADV_REMOVE);
}

void *begin_rewrite(struct rewritable *table, enum extent_kind kind, u32 owner, u64 capacity) {
  struct extent *spare = table->spare;
  if (spare) STORE(spare->revision, -1);
  if (!spare || spare->capacity < capacity) {
    u64 grown = spare ? larger(capacity, spare->capacity * 3 / 2) : capacity;
    if (spare) discard(spare);
    table->spare = new_extent(kind, owner, grown, -1);
  }
  return table->spare ? records_of(table->spare) : NULL;
}

void publish_rewrite(struct rewritable *table, u64 size) {
  struct extent *written = table->spare;
  written->size = size;
  STORE(written->revision, table->current ? table->current->revision + 1 : 1);
  *table = (struct rewritable){written, table->current};
}
