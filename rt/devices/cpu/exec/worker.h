/* What a host thread needs to run kernel code: places for blocks, and a way back when a kernel fails. */
#ifndef OCELOT_RT_DEVICES_CPU_EXEC_WORKER_H
#define OCELOT_RT_DEVICES_CPU_EXEC_WORKER_H

#include "core/format.h"
#include "core/module/module.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/exec/cluster.h"
#include "devices/cpu/exec/fibers.h"
#include "devices/cpu/exec/plan.h"
#include "devices/cpu/exec/stacks.h"

/* Threads that are held yield without being stalled. A block that is set aside makes room for another. */
typedef enum Hold { HOLD_NONE, HOLD_THREADS, HOLD_ASIDE } Hold;

/* A place where one block at a time runs. It outlives launches, so that its memory is mapped once. */
typedef struct Block {
    OcelotBlock abi;
    const Kernel *kernel;
    const Launch *launch;
    struct TracedBlock *traced; /* The tools' notes, once they have seen it. */
    Hold hold;                  /* Set by the debugger, for one turn. */
    char *window;               /* Its own, for when it is in no cluster. */
    Cluster *cluster, alone;
    const OcelotVariant *variant;
    uint32_t merged;                               /* How many of the launch's blocks it stands for. */
    Stacks *stacks;                                /* One of the following. */
    Stacks stacks_of_tier[OCELOT_TIER_THREAD + 1]; /* A variant that needs no fibers takes the vector tier's. */
    Polls polls;
    Fibers fibers;
    _Alignas(CACHE_LINE_BYTES) OcelotWarpSlots slots[MAX_WARPS + 1]; /* The last are the vector tier's. */
} Block;

typedef struct Worker {
    void *home;         /* The host thread's own context, while kernel code runs. */
    void *abandoned;    /* Never read. On the stack, it would leave a sanitizer's marks among the kernel's frames. */
    Block *running;     /* NULL outside kernel code. */
    char *signal_stack; /* NULL if the thread has one of its own. */
    Text line;          /* What printf is formatting. */
    Plan plan;          /* For the launches that this thread leads. */
    Arena arena;
    Vec(Block *) blocks;
    Vec(Cluster *) clusters;
} Worker;

/* This thread's, made on first use. NULL if there is no memory for it. */
Worker *worker_get(void);
/* NULL unless this thread is in kernel code. */
Worker *worker_in_kernel(void);

static inline bool uses_fibers(const OcelotVariant *variant) {
    return variant->tier == OCELOT_TIER_WARP || variant->may_wait;
}

/* Makes a place, at most one past the last, ready for blocks like `model`. NULL if the system has no room. */
Block *worker_prepare_block(Worker *worker, size_t index, const Kernel *kernel, const OcelotVariant *variant,
                            const OcelotBlock *model);

/* A cluster in which no block is running. NULL if the system has no room. */
Cluster *worker_idle_cluster(Worker *worker);

/* Gives back the memory of all places but the first few, and of all clusters but one. No block may be running. */
void worker_trim(Worker *worker, size_t kept);

/* These are for kernel code and its services. The first two return to where the worker entered it. */
_Noreturn void kernel_leave(void);
/* Makes `status` the sticky error. The first failure is reported, with its kernel and block. */
_Noreturn void kernel_fail(Status status, const char *format, ...) PRINTF_LIKE(2, 3);
/* Overflows the stack now if the C library might later, when it could be holding a lock. */
void kernel_probe_stack(void);

/* Sets up this thread so that a fault in kernel code becomes kernel_fail(). */
void catch_faults(Worker *worker);
void stop_catching_faults(Worker *worker);

#endif
