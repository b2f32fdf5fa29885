// Split the resident memory of a process into its parts, in one pass over its addresses.
//
// The recorder surveys its own process. `memprof run` loads this code too, and uses it on a
// process that is idle or sandboxed. So it uses no state of the recorder, and no memory of its own.
#pragma once
#include "blocks/block_map.h"
#include "file/look_records.h"
#include "resident/regions.h"
#include "resident/smaps.h"

enum { MOST_FILE_RUNS = 1 << 13, MOST_NAME_BYTES = 1 << 16 };

// schemas/resident.py declares this too.
struct survey_request {
  i64 smaps, pagemap; // open files of /proc/PID. For this process, `pagemap` may be negative
  u64 own_inode;      // of the recording file
  u64 sample_size;
  // Highest first. The last `unsorted_count` may be in any order, and get sorted in place.
  struct region *regions;
  u64 region_count, unsorted_count;
  struct resident_context *contexts; // zeroed room for those from `first_context` on
  u64 first_context, context_count;
};

// Some pages of one area, which all belong to one part unless blocks lie on them.
struct stretch {
  u64 end;
  enum part part;
  u32 context;
};

struct survey {
  struct survey_request request;
  struct look_details result;
  struct area area, previous; // `area` is the one that the blocks have reached
  struct stretch stretch;
  u64 code_inode;        // of the latest area with code
  u64 unclaimed;         // anonymous bytes of `area` that no block has been found on
  double shared_share;   // of the anonymous bytes of `area`
  struct block reaching; // what is left of a block that started on an earlier page
  u64 unsampled;         // an estimate of the bytes of the blocks that were not recorded
  struct proc_reader reader;
  struct file_run runs[MOST_FILE_RUNS];
  char names[MOST_NAME_BYTES];
};

#ifndef SURVEY_API
#define SURVEY_API
#endif

SURVEY_API u64 survey_size(void);

// Call these in this order. Blocks come sorted by the page that they start on, and all those of
// one page in one call.
SURVEY_API void begin_survey(struct survey *survey, const struct survey_request *request);
SURVEY_API void survey_blocks(struct survey *survey, const struct block *blocks, u64 count);
SURVEY_API void end_survey(struct survey *survey);
SURVEY_API void survey_pool_objects(struct survey *survey, const struct block *objects, u64 count);

// Writes the content of a LOOK_DETAILS extent, unless `room` is null. Returns its size.
SURVEY_API u64 write_survey(struct survey *survey, void *room);
