// A thread that is dealt no more jobs takes over some rows of another's, from that one's present
// block of k on. Their sums so far are in C, and it goes on with the same blocks, so the bits do
// not depend on who does what. Nobody waits.
//
// Rows are counted in bites, which are large enough to be worth an atomic operation.
//
// ROWS_OF_PACKING  to pack a block of B takes as long as to multiply so many rows by it

// The bites from `first` to `end` of a job. Those from `next` on are not begun in this block of k.
typedef struct {
  job_index job;
  long block;
  int first, next, end;
  long bite;                        // its rows
  volatile __global ulong* notice;  // where the others can see all this, or null
} Stint;

// A notice has the job's number above four fields.
#define FIELD_LIMIT 4096
#define ONE_END 1ul
#define ONE_NEXT (ONE_END * FIELD_LIMIT)
#define ONE_FIRST (ONE_NEXT * FIELD_LIMIT)
#define ONE_BLOCK (ONE_FIRST * FIELD_LIMIT)
#define ONE_JOB (ONE_BLOCK * FIELD_LIMIT)
#define FIELD(notice, one) (int)((notice) / (one) % FIELD_LIMIT)

// If k is split, nobody would know when a job is finished.
#if defined(cl_khr_int64_base_atomics) && !SPLIT_K
#pragma OPENCL EXTENSION cl_khr_int64_base_atomics : enable
#define SHARES_ROWS true
#define ATOMICALLY(operation) operation
#else
#define SHARES_ROWS false
#define ATOMICALLY(operation) 0ul
#endif

// In the cache line of the dealer's counter for that queue.
INLINE volatile __global ulong* notice_of(const Hand* hand, uint group) {
  return (volatile __global ulong*)(hand->counters + 16 * group) + 1;
}

INLINE Stint no_stint(const Problem* problem, const Hand* hand) {
  const long enough = 1024L * RUN * ROWS_OF_PACKING / (problem->job_n * problem->step_k);
  const long least = max(enough, problem->job_m / (FIELD_LIMIT - 2));
  Stint stint = {.bite = (least / BLOCK_M + 1) * BLOCK_M};
  const bool fits = hand->jobs <= ULONG_MAX / ONE_JOB && problem->k / FIELD_LIMIT < problem->step_k;
  const bool pays = problem->job_m > max(2L * ROWS_OF_PACKING, stint.bite);
  if (SHARES_ROWS && fits && pays && hand->counters && get_group_id(0) < hand->queues)
    stint.notice = notice_of(hand, get_group_id(0));
  return stint;
}

INLINE void begin_stint(Stint* own, const Job* job) {
  own->next = own->first;
  own->end = own->bite >= job->rows ? 1 : min((long)own->end, CEIL_DIV(job->rows, own->bite));
  if (!own->notice) return;
  FENCE();
  const ulong bites = own->first * ONE_FIRST + own->next * ONE_NEXT + own->end * ONE_END;
  (void)ATOMICALLY(atom_xchg(own->notice, own->job * ONE_JOB + own->block * ONE_BLOCK + bites));
}

// Claims the next bite. If there is none, the block of k is done.
INLINE bool take_bite(Stint* own) {
  if (own->notice) own->end = FIELD(ATOMICALLY(atom_add(own->notice, ONE_NEXT)), ONE_END);
  return own->next++ < own->end;
}

INLINE void next_block(Stint* own) {
  FENCE();
  if (own->notice)
    (void)ATOMICALLY(atom_add(own->notice, ONE_BLOCK - (own->next - own->first) * ONE_NEXT));
  ++own->block, own->next = own->first;
}

// How many bites to take off a stint, for both threads to end together.
INLINE int fair_share(ulong notice, long blocks_left, long bite) {
  const int end = FIELD(notice, ONE_END), untouched = end - FIELD(notice, ONE_NEXT);
  if (untouched <= 0) return 0;
#if CARRY_M
  if (FIELD(notice, ONE_BLOCK) > 0) return 0;  // Sums in local memory cannot change hands.
#endif
  const long rows = (untouched + (blocks_left - 1) * (end - FIELD(notice, ONE_FIRST))) * bite;
  return min((rows / blocks_left - ROWS_OF_PACKING + bite) / (2 * bite), (long)untouched);
}

// From whichever stint that shortens the most.
INLINE bool take_over_rows(Stint* own, const Problem* problem, const Hand* hand) {
  while (own->notice) {
    ulong best = 0;
    long most = 0;
    int from = 0, bites = 0;
    for (uint i = 1; i < hand->queues; ++i) {
      const uint group = (get_group_id(0) + i) % hand->queues;
      const ulong notice = *notice_of(hand, group);
      const long blocks_left = CEIL_DIV(problem->k, problem->step_k) - FIELD(notice, ONE_BLOCK);
      const int share = fair_share(notice, blocks_left, own->bite);
      if (share * blocks_left > most)
        most = share * blocks_left, best = notice, from = group, bites = share;
    }
    if (most == 0) break;
    if (ATOMICALLY(atom_cmpxchg(notice_of(hand, from), best, best - bites)) != best) continue;
    FENCE();
    own->job = best / ONE_JOB, own->block = FIELD(best, ONE_BLOCK);
    own->end = FIELD(best, ONE_END), own->first = own->end - bites;
    return true;
  }
  return false;
}

// Ends the thread's stint, and finds it another if there is any.
INLINE bool find_stint(Stint* own, const Problem* problem, Hand* hand) {
  if (own->notice) (void)ATOMICALLY(atom_xchg(own->notice, 0ul));
  while (hand->first >= hand->end && hand->emptied < hand->queues) draw_jobs(hand);
  if (hand->first >= hand->end) return take_over_rows(own, problem, hand);
  own->job = hand->first++;
  own->block = own->first = 0;
  own->end = INT_MAX;
  return true;
}
