/* A thread's place and clocks, and barriers for whole blocks. */
#include "targets/amdgpu/device/device.h"

enum { AXES = 3, STACK_MARGIN = 1024, NANOSECONDS_PER_TICK = 10, CYCLES_PER_TICK = 16 };

/* The start of HSA's kernel dispatch packet. */
typedef struct Dispatch {
    uint16_t header, setup, block[AXES], reserved;
    uint32_t grid_threads[AXES], private_bytes, shared_bytes;
} Dispatch;

uint64_t dispatch_id(void) __asm__("llvm.amdgcn.dispatch.id");
bool is_private(const void *pointer) __asm__("llvm.amdgcn.is.private");

void begin_block(uint32_t reserved_bytes) NAMED("begin.block");
bool is_local(uint64_t address) NAMED("is.local");
void check_stack(uint32_t frame_bytes) NAMED("check.stack");
char *take_from_pool(char **top, const char *end, uint64_t bytes, uint64_t alignment) NAMED("take.from.pool");
void check_rows(void) NAMED("check.rows");
uint64_t read_clock(void) NAMED("clock");
uint64_t nanoseconds(void) NAMED("nanoseconds");

static const CONSTANT Dispatch *dispatch(void) {
    return (const CONSTANT Dispatch *)__builtin_amdgcn_dispatch_ptr();
}

static uint32_t thread_id(uint32_t axis) {
    return axis == 0   ? __builtin_amdgcn_workitem_id_x()
           : axis == 1 ? __builtin_amdgcn_workitem_id_y()
                       : __builtin_amdgcn_workitem_id_z();
}

static uint32_t block_id(uint32_t axis) {
    return axis == 0   ? __builtin_amdgcn_workgroup_id_x()
           : axis == 1 ? __builtin_amdgcn_workgroup_id_y()
                       : __builtin_amdgcn_workgroup_id_z();
}

static uint32_t thread_index(void) {
    return (thread_id(2) * dispatch()->block[1] + thread_id(1)) * dispatch()->block[0] + thread_id(0);
}

uint32_t block_threads(void) {
    return (uint32_t)dispatch()->block[0] * dispatch()->block[1] * dispatch()->block[2];
}

static uint32_t workspace_offset(void) {
    return (dispatch()->shared_bytes - (uint32_t)sizeof(Workspace)) & -WORKSPACE_ALIGNMENT;
}

SHARED Workspace *workspace(void) {
    return (SHARED Workspace *)workspace_offset();
}

/* For the sizes of shared memory, the compiler takes off what does not count. */
uint32_t special(uint32_t which) {
    if (which < SPECIAL_THREAD_INDEX)
        return thread_id(which - SPECIAL_TID);
    if (which == SPECIAL_THREAD_INDEX)
        return thread_index();
    if (which < SPECIAL_CTAID)
        return dispatch()->block[which - SPECIAL_NTID];
    if (which < SPECIAL_NCTAID)
        return block_id(which - SPECIAL_CTAID);
    if (which < SPECIAL_CLUSTER_NCTAID)
        return dispatch()->grid_threads[which - SPECIAL_NCTAID] / dispatch()->block[which - SPECIAL_NCTAID];
    switch (which) {
    case SPECIAL_EXPLICIT_CLUSTER:
    case SPECIAL_SMID: return 0;
    case SPECIAL_GRIDID: return (uint32_t)dispatch_id();
    case SPECIAL_DYNAMIC_SHARED_BYTES:
    case SPECIAL_TOTAL_SHARED_BYTES: return dispatch()->shared_bytes;
    case SPECIAL_RESERVED_SHARED_OFFSET: return workspace_offset() - OCELOT_RESERVED_SHARED_BYTES;
    default: return 1;
    }
}

/* The hardware counts waves, and not those that have ended. */
void barrier(uint32_t id, uint32_t threads, bool is_aligned) {
    (void)id, (void)threads, (void)is_aligned;
    __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
    __builtin_amdgcn_s_barrier();
    __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

/* The first barrier waits for those that still read the sum of the time before. */
uint32_t barrier_count(uint32_t id, uint32_t threads, bool is_aligned, bool vote) {
    SHARED uint32_t *votes = &workspace()->votes;
    barrier(id, threads, is_aligned);
    *votes = 0;
    barrier(id, threads, is_aligned);
    if (vote)
        __scoped_atomic_fetch_add(votes, 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
    barrier(id, threads, is_aligned);
    return *votes;
}

/* Clears the workspace, and the bytes before it. */
void begin_block(uint32_t reserved_bytes) {
    SHARED uint32_t *words = (SHARED uint32_t *)(workspace_offset() - reserved_bytes);
    for (uint32_t i = thread_index(); i < (reserved_bytes + sizeof(Workspace)) / sizeof *words; i += block_threads())
        words[i] = 0;
    barrier(0, 0, true);
}

bool is_local(uint64_t address) {
    return is_private((const void *)address);
}

/* `here` is somewhere in the caller's frame. The margin is for spills, and for callees that do not check. */
void check_stack(uint32_t frame_bytes) {
    char here;
    if ((uint32_t)(PRIVATE char *)&here + frame_bytes + STACK_MARGIN > dispatch()->private_bytes)
        give_up(STACK_OVERFLOW);
}

char *take_from_pool(char **top, const char *end, uint64_t bytes, uint64_t alignment) {
    char *start = *top + (-(uintptr_t)*top & (alignment - 1));
    if (start > end || bytes > (uint64_t)(end - start))
        give_up(STACK_OVERFLOW);
    *top = start + bytes;
    return start;
}

void check_rows(void) {
    if (dispatch()->block[0] != block_threads() && dispatch()->block[0] % __builtin_amdgcn_wavefrontsize())
        give_up("on this GPU the kernel needs blocks of one row, or rows of whole waves");
}

/* The cycle counter of the chips with waves of 32 may have only 20 bits. */
uint64_t read_clock(void) {
    return __builtin_amdgcn_wavefrontsize() > OCELOT_WARP_SIZE ? __builtin_readcyclecounter()
                                                               : __builtin_readsteadycounter() * CYCLES_PER_TICK;
}

uint64_t nanoseconds(void) {
    return __builtin_readsteadycounter() * NANOSECONDS_PER_TICK;
}
