#include "blocks/tallies.h"

struct tally *new_tally(struct lane *lane, u32 context) {
  struct tally ***group = &lane->tally_groups[context >> TALLY_GROUP_BITS];
  if (!*group)
    *group = (struct tally **)take_from_arena(
        &lane->arena, sizeof(struct tally *) << TALLY_GROUP_BITS, NOT_INHERITED);
  if (!*group) return NULL;
  struct tally *tally = reserve_record(&lane->tallies, TALLIES, lane->number, sizeof *tally);
  if (!tally) return NULL;
  tally->context = context;
  tally->min_size = UINT64_MAX;
  tally->first_time = lane->now;
  commit_record(lane->tallies.last, sizeof *tally);
  return (*group)[context % (1U << TALLY_GROUP_BITS)] = tally;
}
