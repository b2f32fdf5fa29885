// Read from a module's unwind tables (.eh_frame) how to get from a frame to its caller's.
// libgcc's functions are not used, as they take a lock under which libgcc also allocates.
#pragma once
#include "system/images.h"

enum step_kind {
  FROM_SP,      // the caller's sp is `offset` above sp
  FROM_BP,      // the same, above bp
  STORED_AT_BP, // it is stored at bp + `offset`, in a function that realigns its stack
  SIGNAL_FRAME,
  NO_TABLE, // as FROM_BP, but only a guess
  OUTERMOST,
  UNSUPPORTED,
};

struct step {
  enum step_kind kind;
  i64 offset;
  i64 bp_depth; // how far below the caller's sp its bp is saved; 0 if bp is unchanged
  u64 function; // its first address
};

static const struct step FRAME_POINTER_STEP = {NO_TABLE, 16, 16, 0};

struct step find_step(const struct image *image, u64 return_address);
