/* Runs one block of the kernel `test` as an AMD GPU would: each lane is a fiber, and a wave's lanes move in lockstep.
 * Of those that have parted, the ones at the earliest place run while the others are switched off. */
#include <asm/prctl.h>
#include <ocelot/gpu_abi.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define INTRINSIC(name) __asm__("amdgcn." name)

enum { WAVES = (THREADS + WAVE_SIZE - 1) / WAVE_SIZE, STACK_BYTES = 1 << 18, SHARED_BYTES = 4096, MAX_STEPS = 200000 };

typedef struct Lane {
    ucontext_t context;
    _Alignas(64) char stack[STACK_BYTES];
    uint64_t place; /* Lower in a deeper call. */
    uint32_t offered;
    bool has_ended;
} Lane;

typedef struct Wave {
    uint64_t active;
    uint32_t offered[WAVE_SIZE]; /* By the active lanes when they last met. Zero for the others. */
    bool is_at_barrier;
} Wave;

static Lane lanes[THREADS];
static Wave waves[WAVES];
static ucontext_t scheduler;
static unsigned thread;

void test(void);
extern uint32_t failed_line, finished;
extern OcelotMailbox *mailbox __asm__(OCELOT_MAILBOX_SYMBOL) __attribute__((weak));

static const Wave *meet(uint32_t offered) {
    lanes[thread].offered = offered;
    swapcontext(&lanes[thread].context, &scheduler);
    return &waves[thread / WAVE_SIZE];
}

void enter_block(uint32_t place) {
    lanes[thread].place = (uint64_t)((char *)__builtin_frame_address(0) - lanes[thread].stack) << 32 | place;
    meet(0);
}

uint64_t ballot(uint8_t vote) INTRINSIC("ballot.i64");
uint64_t ballot_of_32(uint8_t vote) INTRINSIC("ballot.i32");
uint32_t permute(uint32_t address, uint32_t value) INTRINSIC("ds.bpermute");
uint32_t read_lane(uint32_t value, uint32_t lane) INTRINSIC("readlane.i32");
uint32_t count_low(uint32_t mask, uint32_t sum) INTRINSIC("mbcnt.lo");
uint32_t count_high(uint32_t mask, uint32_t sum) INTRINSIC("mbcnt.hi");
uint32_t thread_x(void) INTRINSIC("workitem.id.x");
uint32_t thread_y(void) INTRINSIC("workitem.id.y");
uint32_t thread_z(void) INTRINSIC("workitem.id.z") __attribute__((alias("amdgcn.workitem.id.y")));
uint32_t block_x(void) INTRINSIC("workgroup.id.x") __attribute__((alias("amdgcn.workitem.id.y")));
const void *dispatch(void) INTRINSIC("dispatch.ptr");
void barrier(void) INTRINSIC("s.barrier");
void wave_barrier(void) INTRINSIC("wave.barrier");
void doze(void) INTRINSIC("s.sleep") __attribute__((alias("amdgcn.wave.barrier")));
void end_wave(void) INTRINSIC("endpgm");

uint64_t ballot(uint8_t vote) {
    const Wave *wave = meet(vote & 1);
    uint64_t votes = 0;
    for (unsigned i = 0; i < WAVE_SIZE; i++)
        votes |= (uint64_t)wave->offered[i] << i;
    return votes;
}

uint64_t ballot_of_32(uint8_t vote) {
    return (uint32_t)ballot(vote);
}

uint32_t permute(uint32_t address, uint32_t value) {
    return meet(value)->offered[address / sizeof value % WAVE_SIZE];
}

uint32_t read_lane(uint32_t value, uint32_t lane) {
    return permute(lane * sizeof value, value);
}

static uint64_t lanes_below(void) {
    return (1ULL << thread % WAVE_SIZE) - 1;
}

uint32_t count_low(uint32_t mask, uint32_t sum) {
    return sum + (uint32_t)__builtin_popcountll(lanes_below() & mask);
}

uint32_t count_high(uint32_t mask, uint32_t sum) {
    return sum + (uint32_t)__builtin_popcountll(lanes_below() >> 32 & mask);
}

uint32_t thread_x(void) {
    return thread;
}

uint32_t thread_y(void) {
    return 0;
}

const void *dispatch(void) {
    static const struct {
        uint16_t header[2], block[4];
        uint32_t grid[3], private_bytes, shared_bytes;
    } packet = {{0}, {THREADS, 1, 1}, {THREADS, 1, 1}, UINT32_MAX, SHARED_BYTES};
    return &packet;
}

void barrier(void) {
    waves[thread / WAVE_SIZE].is_at_barrier = true;
    meet(0);
}

void wave_barrier(void) {
    meet(0);
}

void end_wave(void) {
    puts("the kernel has failed");
    exit(1);
}

static void run_lane(void) {
    test();
    lanes[thread].has_ended = true;
}

/* Returns false if the wave has ended. */
static bool step(unsigned index) {
    Wave *wave = &waves[index];
    unsigned first = index * WAVE_SIZE, count = THREADS - first < WAVE_SIZE ? THREADS - first : WAVE_SIZE;
    uint64_t earliest = UINT64_MAX;
    for (const Lane *lane = lanes + first; lane < lanes + first + count; lane++)
        if (!lane->has_ended && lane->place < earliest)
            earliest = lane->place;
    *wave = (Wave){0};
    for (unsigned i = 0; i < count; i++) {
        bool is_active = !lanes[first + i].has_ended && lanes[first + i].place == earliest;
        wave->active |= (uint64_t)is_active << i;
        wave->offered[i] = is_active ? lanes[first + i].offered : 0;
    }
    for (thread = first; thread < first + count; thread++)
        if (wave->active >> (thread - first) & 1)
            swapcontext(&scheduler, &lanes[thread].context);
    return wave->active;
}

/* Returns false if all waves have ended. */
static bool step_all(void) {
    bool has_run = false, any_waits = false;
    for (unsigned i = 0; i < WAVES; i++) {
        has_run |= !waves[i].is_at_barrier && step(i);
        any_waits |= waves[i].is_at_barrier;
    }
    for (unsigned i = 0; i < WAVES && !has_run; i++)
        waves[i].is_at_barrier = false;
    return has_run || any_waits;
}

int main(void) {
    static _Alignas(16) char shared[SHARED_BYTES];
    memset(shared, 0xEE, sizeof shared);
    if (&mailbox)
        mailbox = calloc(1, sizeof *mailbox);
    syscall(SYS_arch_prctl, ARCH_SET_GS, shared);
    for (Lane *lane = lanes; lane < lanes + THREADS; lane++) {
        getcontext(&lane->context);
        lane->context.uc_stack = (stack_t){.ss_sp = lane->stack, .ss_size = STACK_BYTES};
        lane->context.uc_link = &scheduler;
        makecontext(&lane->context, run_lane, 0);
    }
    for (unsigned steps = 0; steps < MAX_STEPS && step_all(); steps++)
        continue;
    printf("waves of %d; failed line: %u; finished threads: %u\n", WAVE_SIZE, failed_line, finished);
    return failed_line != 0 || finished != THREADS;
}
