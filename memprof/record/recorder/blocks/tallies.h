// Find a lane's tally of a context.
#pragma once
#include "blocks/lanes.h"

struct tally *new_tally(struct lane *lane, u32 context); // null if the recording has stopped

HOT struct tally *existing_tally(const struct lane *lane, u32 context) {
  struct tally **group = lane->tally_groups[context >> TALLY_GROUP_BITS];
  return LIKELY(group) ? group[context % (1U << TALLY_GROUP_BITS)] : NULL;
}

HOT struct tally *tally_of(struct lane *lane, u32 context) {
  struct tally *tally = existing_tally(lane, context);
  return LIKELY(tally) ? tally : new_tally(lane, context);
}
