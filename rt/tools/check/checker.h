/* The state of the checker, and what the files of this folder offer to each other. */
#ifndef OCELOT_RT_TOOLS_CHECK_CHECKER_H
#define OCELOT_RT_TOOLS_CHECK_CHECKER_H

#include "common/findings/kinds.h"
#include "tools/events.h"
#include "tools/session.h"

typedef struct CheckOptions {
    unsigned kinds; /* A bit for each. */
    bool is_quick, reports_same_value_writes;
    size_t max_reports;   /* 0: no limit. */
    uint64_t deadlock_ns; /* 0: never. */
    const char *log_file; /* NULL: standard error. */
    const json_t *kernels, *skipped_kernels, *suppressions;
} CheckOptions;

extern CheckOptions check_options;

static inline bool is_checked(FindingKind kind) {
    return check_options.kinds >> kind & 1;
}

enum { FOUND_BITS = 6 };

/* Each part keeps its own state in these. */
typedef struct CheckedLaunch {
    bool is_chosen, is_library;
    struct LaunchMemory *memory;
    struct LaunchOrder *order;
    struct GlobalShadow *shadow;
    struct Shortfall *shortfall; /* NULL while its dynamic shared memory suffices. */

    /* See deadlocks.c. */
    const TracedThread *poller;
    uint64_t progress, looked_at, stalled_ns;
    struct Found {
        const void *address;
        uint64_t value;
    } found[1 << FOUND_BITS];
} CheckedLaunch;

typedef struct CheckedBlock {
    Arena arena;
    uint64_t number; /* In the grid, x fastest. */
    /* Any other block is followed only so far as the chosen ones depend on it. */
    bool is_chosen;
    bool has_polled; /* It has made a strong load. */
    struct BlockMemory *memory;
    struct BlockOrder *order;
    struct ShadowPage *shadow;
    struct BlockWaits *waits;
    struct BlockFlights *flights; /* NULL until its first `cp.async`. */
    struct ThreadCopies *copies;  /* For each thread. NULL until padding.c needs them. */
    struct ShuffleLane *shuffles; /* For each thread. NULL until the first shuffle. */
    struct BlockTaints *taints;   /* NULL until a shuffle gives an undefined value. */
    unsigned deadlocks;
} CheckedBlock;

static inline CheckedLaunch *checked_launch(const TracedLaunch *launch) {
    return launch->check;
}

static inline CheckedBlock *checked_block(const TracedBlock *block) {
    return block->check;
}

static inline bool is_write(const TracedAccess *access) {
    return access->form.kind != PROBE_LOAD;
}

static inline uint32_t element_bytes(const PtxStatement *access) {
    return access->mnemonic->types[0]->bits / 8;
}

/* A hash of so many bits. */
static inline size_t scatter(uint64_t value, unsigned bits) {
    return value * UINT64_C(0x9E3779B97F4A7C15) >> (64 - bits);
}

/* host.c. Where the host program is. */
enum { HOST_FRAMES = 12 };

typedef struct HostStack {
    void *frames[HOST_FRAMES];
    int count;
    const char *kernel; /* The name of the one that it launches, or NULL. */
} HostStack;

/* Without debug information it is a program or library, and line 0. */
typedef struct HostPlace {
    const char *file, *function;
    uint32_t line;
    const char *call; /* The CUDA function that it called, or NULL. */
} HostPlace;

HostStack host_stack(void);
/* The stack as a launch keeps it until it runs. This takes no lock that a running kernel holds. */
const void *launch_origin(void);
/* Empty if the origin is NULL. */
HostStack launch_stack(const void *origin, const char *kernel);
HostPlace host_place(Arena *arena, const HostStack *stack);

/* findings.c. Someone who did something: a thread, or else the host. */
typedef struct Party {
    CallPath *path;
    const OcelotTraceKernel *kernel;
    uint32_t block[3], thread[3];
    const HostStack *host;
} Party;

Party party_of(const TracedThread *thread);

/* What tells one finding from its repeats. */
typedef struct Sighting {
    FindingKind kind;
    const char *variety; /* A constant. */
    Party party;
    CallPath *other;
    const TracedThread *running; /* Where the debugger stops, or NULL. */
    bool is_intended;            /* See libraries.c. */
} Sighting;

typedef struct Finding Finding;

/* Counts it. Returns NULL unless it is new and wanted. The caller must then describe and publish it. */
Finding *sight(const Sighting *sighting);
/* The same for the running thread, if its block is chosen. */
Finding *sight_in(const TracedThread *thread, FindingKind kind, const char *variety);
/* For texts that must last until it is published. */
Arena *finding_arena(Finding *finding);
/* `party` may be NULL. */
void add_note(Finding *finding, const Party *party, const char *format, ...) PRINTF_LIKE(3, 4);
void publish(Finding *finding, const char *format, ...) PRINTF_LIKE(2, 3);
/* Tells `ocelot` of the repeats so far. */
void send_counts(void);
/* The summary, if no `ocelot` will print one. */
void close_findings(void);

/* names.c */
bool kernel_is_chosen(const OcelotTraceKernel *kernel);
bool is_suppressed(Arena *arena, const Sighting *sighting, const char *file, uint32_t line);

/* libraries.c */
bool is_library_kernel(const OcelotTraceKernel *kernel);
bool is_intended_early_read(const TracedThread *thread, const TracedAccess *access);
bool is_intended_dump(const TracedThread *thread, const TracedAccess *access);
bool is_group_scratch(const TracedThread *thread, const TracedAccess *access);
bool is_intended_overwrite(const TracedThread *thread, uint64_t reading_block);
bool is_intended_in_place(const TracedThread *thread);
bool is_intended_look_back(const TracedThread *thread, uint64_t writing_block);

/* objects.c. What a pointer may point into. */
typedef enum ObjectKind {
    OBJECT_DEVICE,
    OBJECT_MANAGED,
    OBJECT_HOST,
    OBJECT_HEAP,
    OBJECT_RANGE, /* Mapped or registered. A program may treat neighbouring ones as one. */
    OBJECT_VARIABLE,
    OBJECT_SHARED,
    OBJECT_LOCAL,
    OBJECT_PARAMETER,
} ObjectKind;

typedef struct Object {
    uintptr_t base;
    size_t size;
    ObjectKind kind;
    bool is_freed;
    const char *name; /* As in the PTX, or NULL. */
    uint8_t *written; /* A bit for each byte, or NULL if all count as written. */
    struct History *history;
} Object;

static inline bool object_holds(const Object *object, uintptr_t address, size_t bytes) {
    return address - object->base < object->size && bytes <= object->size - (address - object->base);
}

/* These know only global memory. The first also finds freed objects. */
Object *object_at(uintptr_t address);
const Object *object_near(uintptr_t address);
/* Adds notes that say where an access lies in or beside an object, and where that was allocated and freed. */
void note_object(Finding *finding, const Object *object, uintptr_t address, size_t bytes);
void listen_to_allocations(Listener *listener);
void report_leaks(const Context *context);

/* written.c. The bits of an object. */
void mark_written(const Object *object, uintptr_t address, size_t bytes);
void mark_unwritten(const Object *object, uintptr_t address, size_t bytes);
bool is_uninitialized(const Object *object, uintptr_t address, size_t bytes);
void follow_transfer(const Copy *copy, const Fill *fill);

/* padding.c. The first is for a load of unwritten bytes, the next for any load of one byte, and the last for any store
 * in a block that has `copies`. */
bool copies_padding(const TracedThread *thread, const TracedAccess *access, const Object *object);
void follow_byte(const TracedThread *thread, const TracedAccess *load);
void leave_holes(const TracedThread *thread, const TracedAccess *store, const Object *object);

/* launches.c */
void note_shortfall(const TracedThread *thread, const TracedAccess *access, size_t needed_bytes);
void report_shortfall(TracedLaunch *launch);

/* bounds.c */
void bounds_begin_launch(TracedLaunch *launch);
void bounds_begin_block(const TracedBlock *block);
void bounds_enter(const TracedThread *thread);
void bounds_leave(const TracedThread *thread);
void bounds_device_call(const TracedThread *thread);
/* Reports what is wrong with the address. Returns false if the memory must not be touched. */
bool check_address(const TracedThread *thread, const TracedAccess *access);
/* Such as "write of 4 bytes to shared memory at 0x40". */
const char *describe_access(Arena *arena, const TracedThread *thread, const TracedAccess *access);
void note_target(Finding *finding, const TracedThread *thread, const TracedAccess *access);

/* uses.c. Each of these is worked out once for an instruction. */
typedef enum Trait {
    TRAIT_RESULT_IS_USED,  /* nvcc writes `atom` even where `red` would do. */
    TRAIT_IS_ONLY_OFFERED, /* What it loads is only one of the alternatives of a `selp`, an `&&` or an `||`. */
    TRAIT_IS_ONLY_COPIED,  /* What it loads is at most stored again. */
    TRAIT_IS_SPECULATIVE,  /* The compiler may have taken the load out of its branch, to choose afterwards. */
    TRAIT_TAKES_TICKET,    /* It counts atomically, and looks at the count. */
} Trait;

void learn_trait(TracedInstruction *instruction, Trait trait);

static inline bool has_trait(const TracedInstruction *instruction, Trait trait) {
    if (!(instruction->known_traits >> trait & 1))
        learn_trait((TracedInstruction *)instruction, trait);
    return instruction->traits >> trait & 1;
}

static inline const TracedInstruction *instruction_of(const TracedAccess *access) {
    return (const TracedInstruction *)access->info.instruction;
}

/* A compiler can do so only where it knows that the address is valid, and that is never in global memory. */
static inline bool is_speculative(const TracedAccess *access) {
    return access->form.kind == PROBE_LOAD && !access->form.is_strong && access->info.space != OCELOT_SPACE_GLOBAL &&
           has_trait(instruction_of(access), TRAIT_IS_SPECULATIVE);
}

/* Whether it writes its first operand. */
bool has_result(const PtxStatement *statement);

/* races.c */
void check_race(const TracedThread *thread, const TracedAccess *access);

/* copies.c. For a block that has flights, or for the access that starts its first. */
void check_copies(const TracedThread *thread, const TracedAccess *access);
void follow_copies(const TracedThread *thread, const TracedInstruction *instruction);

/* barriers.c */
void waits_begin_block(const TracedBlock *block);
void waits_end_block(const TracedBlock *block);
void waits_arrive(const TracedBlock *block, uint32_t warp, uint32_t barrier);
void waits_open(const TracedBlock *block, uint32_t barrier);
void waits_exit(const TracedThread *thread);
void check_members(const TracedThread *thread, uint32_t members);
/* The member mask of a thread's last collective. */
uint32_t latest_members(const TracedBlock *block, uint32_t thread);

/* deadlocks.c */
void note_progress(void);
void watch_progress(const TracedThread *thread, const TracedAccess *access);
void check_empty_loop(const TracedThread *thread);
bool check_deadlock(const TracedBlock *block);
bool check_stall(const TracedLaunch *launch);

#endif
