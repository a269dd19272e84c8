/* Tells loops that wait from loops that work, and decides when the lanes of a warp stop waiting for each other. */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_POLLS_H
#define OCELOT_RT_DEVICES_CPU_EXEC_POLLS_H

#include "core/runtime.h"

enum { MAX_WARPS = OCELOT_MAX_BLOCK_THREADS / OCELOT_WARP_SIZE };

/* What threads were seen doing in one turn of their block. */
typedef enum ThreadActivity {
    ACTIVITY_WORKS = 1 << 0,
    ACTIVITY_SLEEPS = 1 << 1,
    ACTIVITY_RETRIES = 1 << 2, /* They may be waiting, or at work in a long loop. */
    ACTIVITY_SPINS = 1 << 3,
    ACTIVITY_BLOCKS = 1 << 4,      /* Only a change in memory can end their wait. */
    ACTIVITY_HOLDS_LANES = 1 << 5, /* With any of the last three: other lanes of the warp wait for them. */
    ACTIVITY_CONTENDS = 1 << 6,    /* With that: they will soon step aside, which may release a lock. */
    ACTIVITY_ENDS = 1 << 7,        /* With the first: a thread has come to its end. */
} ThreadActivity;

/* What a worker has concluded from all its blocks. */
typedef struct WaitPolicy {
    bool is_stalled_long; /* So a loop that will give up should get through its tries. */
    unsigned steps_aside; /* Nothing else has ended the wait, so lanes that do any of this let their warp go on. */
    uint64_t epoch;       /* Threads that spin are counted once for each value of this, if it is not 0. */
} WaitPolicy;

/* A block's. */
typedef struct Polls {
    unsigned activity;   /* In this turn. */
    uint64_t idle_turns; /* How many have gone by since a thread last worked. */
    WaitPolicy policy;
    uint32_t newly_counted; /* In this turn. */
    uint64_t epoch;
    uint32_t counted[MAX_WARPS]; /* The lanes of each warp, in that epoch. */
} Polls;

/* A thread's. If its loop ends soon after it has stepped aside, then it was waiting for its own warp. */
typedef struct SpinCandidate {
    const void *loop;
    uint32_t polls_left;
} SpinCandidate;

/* For a thread that has come to a barrier or to its end. In a loop that is still a candidate, lanes will not wait long
 * again. */
void spin_candidate_confirm(SpinCandidate *candidate);

#endif
