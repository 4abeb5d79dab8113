// Deals jobs to a CPU's threads, whose speeds can differ several times over: they share cores with
// each other and with strangers. Each core has a queue of jobs that follow each other. A thread
// takes from the front of its own core's, so that a repeated call finds its data in that core's
// cache, and then from the back of the others. No result depends on who takes what.
//
// Without counters, each work-group takes an equal share.
//
// KNOWS_CORE       whether the processor has the instruction that tells
// DEALER_COUNTERS  how many of the counters it has. Each that it uses gets a cache line

#define MOST_QUEUES (DEALER_COUNTERS / 16 - 1)
#define LOTS 32  // in a queue, at most. Small jobs are taken several at a time

// A queue's counter has the lots taken from its front in the low half, and the others in the high.
#define FROM_FRONT 1
#define FROM_BACK 0x10000

// What one thread wrote before a fence and an atomic operation, another reads after the same two.
#ifdef CLANG_FOR_CPU
#define FENCE() __atomic_thread_fence(__ATOMIC_ACQ_REL)
#else
#define FENCE() mem_fence(CLK_GLOBAL_MEM_FENCE)
#endif

#if KNOWS_CORE
APART uint own_core(void) {
  ulong node_and_core;
  __asm__ volatile("rdpid %0" : "=r"(node_and_core));
  return node_and_core & 0xfff;
}
#else
#define own_core() get_group_id(0)
#endif

typedef struct {
  volatile __global uint* counters;
  job_index jobs, first, end;  // the last two are those in hand
  uint queues, home, emptied;
} Hand;

// Where one of so many nearly equal `parts` of a `whole` starts.
INLINE job_index start_of_part(job_index part, job_index parts, job_index whole) {
  return whole / parts * part + min(whole % parts, part);
}

INLINE Hand empty_hand(const Problem* problem, __global uint* scratch) {
  Hand hand = {.jobs = count_jobs(problem), .queues = 1};
  if (problem->counters < 0) return hand;
  hand.counters = scratch + problem->counters / 4;
  hand.queues = min(min(hand.jobs, (job_index)get_num_groups(0)), (job_index)MOST_QUEUES);
  hand.home = own_core() % hand.queues;
  return hand;
}

// False if no jobs are left. The last group to find so puts the counters back to 0.
INLINE bool draw_jobs(Hand* hand) {
  if (!hand->counters) {
    hand->first = start_of_part(get_group_id(0), get_num_groups(0), hand->jobs);
    hand->end = start_of_part(get_group_id(0) + 1, get_num_groups(0), hand->jobs);
    return hand->emptied++ == 0;
  }
  for (; hand->emptied < hand->queues; ++hand->emptied) {
    const uint queue = (hand->home + hand->emptied) % hand->queues;
    const job_index front = start_of_part(queue, hand->queues, hand->jobs);
    const job_index jobs = start_of_part(queue + 1, hand->queues, hand->jobs) - front;
    const uint lots = min(jobs, (job_index)LOTS);
    volatile __global uint* const counter = hand->counters + 16 * queue;
    // To look first spares the cache line, and keeps the halves from overflowing.
    uint taken = *counter;
    if (taken % FROM_BACK + taken / FROM_BACK < lots)
      taken = atomic_add(counter, hand->emptied == 0 ? FROM_FRONT : FROM_BACK);
    if (taken % FROM_BACK + taken / FROM_BACK >= lots) continue;
    const uint lot = hand->emptied == 0 ? taken % FROM_BACK : lots - 1 - taken / FROM_BACK;
    hand->first = front + start_of_part(lot, lots, jobs);
    hand->end = front + start_of_part(lot + 1, lots, jobs);
    return true;
  }
  if (atomic_inc(hand->counters + 16 * hand->queues) == get_num_groups(0) - 1)
    for (uint queue = 0; queue <= hand->queues; ++queue) hand->counters[16 * queue] = 0;
  return false;
}

// The kernel's argument must be called `scratch`.
#define EACH_JOB(index, problem)                                    \
  for (Hand hand = empty_hand(problem, scratch); draw_jobs(&hand);) \
    for (job_index index = hand.first; index < hand.end; ++index)
