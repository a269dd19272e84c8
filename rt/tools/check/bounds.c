/* Finds the object that an access touches, in any space, and checks that it may. */
#include "common/support/text.h"
#include "tools/check/checker.h"

#include <assert.h>
#include <string.h>

enum { CACHED_OBJECT_BITS = 9, WHOLE_BYTES = 16, SYNC_WORKSPACE_BYTES = 8 };

typedef Vec(Object) ObjectVec;

typedef struct LaunchMemory {
    ObjectVec params;
    Object workspace; /* Of cooperative groups. */
    ObjectVec shared; /* Each `base` is an offset in the window. */
    Map functions;    /* Those that have run so far, and so have added their shared variables. */
    const TracedFunction *latest;
} LaunchMemory;

typedef struct ThreadMemory {
    ObjectVec locals;   /* Of its calls that have not returned, the kernel's first. */
    Vec(size_t) firsts; /* For each of those calls, where its locals start. */
    size_t bits_taken, bits_capacity;
    uint8_t *bits;
} ThreadMemory;

typedef struct BlockMemory {
    ObjectVec shared;
    ThreadMemory threads[];
} BlockMemory;

static ThreadMemory *memory_of(const TracedThread *thread) {
    return &checked_block(thread->block)->memory->threads[thread->info.index];
}

static bool is_dynamic_shared(const Object *object) {
    return object->kind == OBJECT_SHARED && !object->name;
}

static void add_shared(TracedLaunch *launch, uintptr_t offset, size_t size, const char *name) {
    ObjectVec *variables = &checked_launch(launch)->memory->shared;
    vec_each(known, variables)
        if (known->base == offset)
            return;
    vec_push(&launch->arena, variables, (Object){offset, size, OBJECT_SHARED, .name = name});
}

void bounds_begin_launch(TracedLaunch *launch) {
    LaunchMemory *memory = checked_launch(launch)->memory = arena_new(&launch->arena, LaunchMemory);
    const KernelInfo *info = launch->launch->kernel->info;
    const OcelotBlock *model = launch->model;
    vec_each(param, &info->params)
        vec_push(
            &launch->arena, &memory->params,
            (Object){(uintptr_t)model->params + param->offset, param->size, OBJECT_PARAMETER, .name = param->name});
    memory->workspace =
        (Object){(uintptr_t)model->envreg[1] << 32 | model->envreg[2], SYNC_WORKSPACE_BYTES, .kind = OBJECT_RANGE};
    if (info->uses_reserved_shared)
        add_shared(launch, OCELOT_RESERVED_SHARED_OFFSET, OCELOT_RESERVED_SHARED_BYTES, "reserved");
}

void bounds_begin_block(const TracedBlock *block) {
    CheckedBlock *checked = checked_block(block);
    checked->memory = arena_alloc(&checked->arena, 1, sizeof(BlockMemory) + block->thread_count * sizeof(ThreadMemory));
}

static void learn_shared_variables(const TracedThread *thread) {
    const Frame *frame = top_frame(thread);
    TracedLaunch *launch = thread->block->launch;
    LaunchMemory *layout = checked_launch(launch)->memory;
    if (layout->latest == frame->function || map_get(&layout->functions, layout->latest = frame->function))
        return;
    map_put(&launch->arena, &layout->functions, frame->function, layout);
    for (size_t i = 0; i < frame->function->symbols.count; i++) {
        const PtxSymbol *symbol = frame->function->symbols.items[i];
        bool is_dynamic = symbol->linkage == PTX_EXTERN && !symbol->size;
        if (symbol->space == PTX_SHARED)
            add_shared(launch, (uintptr_t)frame->addresses[i] - (uintptr_t)thread->block->block->abi.shared,
                       is_dynamic ? launch->info.dynamic_shared_bytes : symbol->size, is_dynamic ? NULL : symbol->name);
    }
}

/* A call takes the bits that the last one has left. Those of its callers stay where they are, even if it needs more. */
static uint8_t *take_bits(Arena *arena, ThreadMemory *memory, size_t size) {
    size_t bytes = size / 8 + 1;
    if (memory->bits_taken + bytes > memory->bits_capacity) {
        memory->bits_capacity = 2 * (memory->bits_taken + bytes);
        memory->bits = arena_array(arena, uint8_t, memory->bits_capacity);
    }
    memory->bits_taken += bytes;
    return memset(memory->bits + memory->bits_taken - bytes, 0, bytes);
}

void bounds_enter(const TracedThread *thread) {
    const Frame *frame = top_frame(thread);
    Arena *arena = &checked_block(thread->block)->arena;
    ThreadMemory *memory = memory_of(thread);
    learn_shared_variables(thread);
    if (thread->frames.count > 1)
        vec_push(arena, &memory->firsts, memory->locals.count);
    for (size_t i = 0; i < frame->function->symbols.count; i++) {
        const PtxSymbol *symbol = frame->function->symbols.items[i];
        bool is_local = symbol->space == PTX_LOCAL;
        if (is_local || symbol->space == PTX_PARAM)
            vec_push(arena, &memory->locals,
                     (Object){(uintptr_t)frame->addresses[i], symbol->size, is_local ? OBJECT_LOCAL : OBJECT_PARAMETER,
                              .name = symbol->name,
                              .written = is_local ? take_bits(arena, memory, symbol->size) : NULL});
    }
}

void bounds_leave(const TracedThread *thread) {
    ThreadMemory *memory = memory_of(thread);
    if (!memory->firsts.count) {
        waits_exit(thread);
        note_progress();
        return;
    }
    for (size_t first = vec_pop(&memory->firsts); memory->locals.count > first;) {
        Object local = vec_pop(&memory->locals);
        memory->bits_taken -= local.written ? local.size / 8 + 1 : 0;
    }
}

/* Such a call leaves its results in local memory. */
void bounds_device_call(const TracedThread *thread) {
    vec_each(local, &memory_of(thread)->locals)
        mark_written(local, local->base, local->size);
}

/* The search for an object. With `reach` 1, an address just past its end belongs to it too. */

static bool reaches(const Object *object, uintptr_t address, size_t reach) {
    return address - object->base < object->size + reach;
}

static const Object *find_among(const ObjectVec *objects, uintptr_t address, size_t reach) {
    for (size_t i = objects->count; i-- > 0;)
        if (reaches(&objects->items[i], address, reach))
            return &objects->items[i];
    return NULL;
}

static void place_shared(const TracedBlock *block, const ObjectVec *layout) {
    CheckedBlock *checked = checked_block(block);
    ObjectVec *placed = &checked->memory->shared;
    while (placed->count < layout->count) {
        Object variable = layout->items[placed->count];
        if (variable.base != OCELOT_RESERVED_SHARED_OFFSET && is_checked(FINDING_UNINITIALIZED))
            variable.written = arena_array(&checked->arena, uint8_t, variable.size / 8 + 1);
        variable.base += (uintptr_t)block->block->abi.shared;
        vec_push(&checked->arena, placed, variable);
    }
}

static const Object *find_shared(const TracedBlock *own, uintptr_t address, size_t reach) {
    const Object *found = find_among(&checked_block(own)->memory->shared, address, reach);
    const TracedBlock *block = found ? NULL : block_of_window(own, address);
    if (!block)
        return found;
    place_shared(block, &checked_launch(own->launch)->memory->shared);
    return find_among(&checked_block(block)->memory->shared, address, reach);
}

static const Object *find_in_space(const TracedThread *thread, OcelotSpace space, uintptr_t address, size_t reach) {
    if (space == OCELOT_SPACE_SHARED)
        return find_shared(thread->block, address, reach);
    const LaunchMemory *launch = checked_launch(thread->block->launch)->memory;
    if (space == OCELOT_SPACE_LOCAL || space == OCELOT_SPACE_PARAMETER)
        return find_among(&memory_of(thread)->locals, address, reach) ?: find_among(&launch->params, address, reach);
    const Object *found = object_at(address) ?: reach ? object_at(address - reach) : NULL;
    return found ?: launch->workspace.base && reaches(&launch->workspace, address, reach) ? &launch->workspace : NULL;
}

static const Object *find_target(const TracedThread *thread, const TracedAccess *access) {
    return find_in_space(thread, access->info.space, (uintptr_t)access->info.address, 0);
}

/* An address far from its object may seem to be in another space. */
static const Object *find_source(const TracedThread *thread, const TracedAccess *access) {
    const Object *found = NULL;
    for (size_t reach = 0; access->origin && reach <= 1; reach++)
        for (OcelotSpace space = 0; !found && space <= OCELOT_SPACE_LOCAL; space++)
            found = find_in_space(thread, space, access->origin, reach);
    return found;
}

static bool is_in_global_memory(const TracedAccess *access) {
    return access->info.space == OCELOT_SPACE_GLOBAL || access->info.space == OCELOT_SPACE_CONSTANT;
}

const char *describe_access(Arena *arena, const TracedThread *thread, const TracedAccess *access) {
    static const char *const spaces[] = {"global", "shared", "local", "constant", "parameter"};
    static const char *const kinds[][2] = {{"read", "from"}, {"write", "to"}, {"atomic update", "in"}};
    const OcelotTraceAccess *info = &access->info;
    assert(info->space < COUNT_OF(spaces));
    uintptr_t address = (uintptr_t)info->address;
    if (info->space == OCELOT_SPACE_SHARED)
        address = (uint32_t)(address - (uintptr_t)thread->block->block->abi.shared);
    return arena_printf(arena, "%s of %zu byte%s %s %s memory at 0x%zx", kinds[info->kind][0], info->bytes,
                        plural(info->bytes), kinds[info->kind][1], spaces[info->space], address);
}

void note_target(Finding *finding, const TracedThread *thread, const TracedAccess *access) {
    const Object *target = find_target(thread, access);
    if (target)
        note_object(finding, target, (uintptr_t)access->info.address, access->info.bytes);
}

static const Object *find_nearest(const TracedThread *thread, const TracedAccess *access) {
    uintptr_t address = (uintptr_t)access->info.address;
    if (is_in_global_memory(access))
        return object_near(address);
    const Object *found = NULL;
    for (size_t reach = 1; !found && reach < OCELOT_SHARED_WINDOW_BYTES; reach *= 2)
        found = find_in_space(thread, access->info.space, address, reach);
    return found;
}

static void note_overrun(Finding *finding, const TracedThread *thread, const TracedAccess *access) {
    const Object *target = find_target(thread, access);
    const Object *near = find_source(thread, access) ?: target ?: find_nearest(thread, access);
    if (near)
        note_object(finding, near, (uintptr_t)access->info.address, access->info.bytes);
    else if (access->info.space == OCELOT_SPACE_GLOBAL)
        add_note(finding, NULL,
                 (uintptr_t)access->info.address < PAGE_BYTES ? "the pointer is null"
                                                              : "no allocation is near; it may be the host's");
    if (target && near && target->base != near->base)
        note_target(finding, thread, access);
}

__attribute__((cold)) static void report_access(const TracedThread *thread, const TracedAccess *access,
                                                FindingKind kind) {
    static const char *const varieties[FINDING_KINDS][2] = {
        [FINDING_OUT_OF_BOUNDS] = {"read outside", "write outside"},
        [FINDING_MISALIGNED] = {"misaligned read", "misaligned write"},
        [FINDING_USE_AFTER_FREE] = {"stale read", "stale write"},
        [FINDING_UNINITIALIZED] = {"early read", "early update"},
    };
    if (!checked_block(thread->block)->is_chosen)
        return;
    Finding *finding =
        sight(&(Sighting){kind, varieties[kind][is_write(access)], party_of(thread), .running = thread,
                          .is_intended = kind == FINDING_UNINITIALIZED && is_intended_early_read(thread, access)});
    if (!finding)
        return;
    (kind == FINDING_OUT_OF_BOUNDS ? note_overrun : note_target)(finding, thread, access);
    Arena *arena = finding_arena(finding);
    const char *why = kind == FINDING_UNINITIALIZED ? ", which was never written"
                      : kind == FINDING_MISALIGNED  ? arena_printf(arena, ", no multiple of %u", access->form.alignment)
                                                    : "";
    publish(finding, "%s%s", describe_access(arena, thread, access), why);
}

/* Whether the address has strayed from one object into another. A block's copy of a shared variable is no other. */
static bool has_strayed(const TracedThread *thread, const TracedAccess *access, const Object *target) {
    if (!access->origin || reaches(target, access->origin, 1) || target->kind == OBJECT_RANGE)
        return false;
    const Object *source = find_source(thread, access);
    if (!source || source->is_freed || source->kind == OBJECT_RANGE)
        return false;
    return source->kind != OBJECT_SHARED || (source->base - target->base) % OCELOT_SHARED_WINDOW_BYTES;
}

/* What `alloca` gives is not followed. */
static bool may_be_dynamic(const TracedThread *thread, const TracedAccess *access) {
    vec_each(frame, &thread->frames)
        if (frame->function->has_alloca && access->info.space == OCELOT_SPACE_LOCAL)
            return true;
    return false;
}

/* Reports it, and returns whether it may go on: where the checker is not to look, it changes nothing. */
static bool excuse(const TracedThread *thread, const TracedAccess *access, FindingKind kind) {
    report_access(thread, access, kind);
    return !is_checked(kind) || !checked_block(thread->block)->is_chosen;
}

/* Whether more dynamic shared memory would have made room for it. The block's window has that room, so the access goes
 * on, and nothing else goes wrong because of it. */
static bool lacks_dynamic_shared(const TracedThread *thread, const TracedAccess *access) {
    const TracedLaunch *launch = thread->block->launch;
    uintptr_t address = (uintptr_t)access->info.address;
    const TracedBlock *block = block_of_window(thread->block, address);
    if (access->info.space != OCELOT_SPACE_SHARED || !block)
        return false;
    const Object *source = find_source(thread, access);
    size_t offset = address - (uintptr_t)block->block->abi.shared, end = offset + access->info.bytes;
    vec_each(variable, &checked_launch(launch)->memory->shared)
        if (is_dynamic_shared(variable) && (!source || is_dynamic_shared(source)) && offset >= variable->base &&
            end <= OCELOT_RESERVED_SHARED_OFFSET) {
            note_shortfall(thread, access, end - variable->base);
            return true;
        }
    return false;
}

static bool check_target(const TracedThread *thread, const TracedAccess *access, const Object *target) {
    uintptr_t address = (uintptr_t)access->info.address;
    size_t bytes = access->info.bytes;
    if (!target)
        return may_be_dynamic(thread, access) || lacks_dynamic_shared(thread, access) ||
               excuse(thread, access, FINDING_OUT_OF_BOUNDS);
    if (target->is_freed)
        return excuse(thread, access, FINDING_USE_AFTER_FREE);
    if (!object_holds(target, address, bytes))
        return (target->kind == OBJECT_RANGE && object_at(address + bytes - 1)) ||
               (is_dynamic_shared(target) && lacks_dynamic_shared(thread, access)) ||
               excuse(thread, access, FINDING_OUT_OF_BOUNDS);
    if (has_strayed(thread, access, target) && !excuse(thread, access, FINDING_OUT_OF_BOUNDS))
        return false;
    /* x86 minds only an indivisible vector's alignment. */
    if (address & (access->form.alignment - 1U) && !excuse(thread, access, FINDING_MISALIGNED) &&
        access->form.is_strong && bytes >= WHOLE_BYTES)
        return false;
    bool reads = access->form.kind == PROBE_LOAD || access->form.kind == PROBE_UPDATE;
    if (reads && is_uninitialized(target, address, bytes) && !is_speculative(access) &&
        !copies_padding(thread, access, target))
        report_access(thread, access, FINDING_UNINITIALIZED);
    if (is_write(access)) {
        mark_written(target, address, bytes);
        if (checked_block(thread->block)->copies)
            leave_holes(thread, access, target);
    } else if (bytes == 1) {
        follow_byte(thread, access);
    }
    return true;
}

/* An instruction mostly touches the allocation that it touched last. */
static const Object *recall_target(const TracedAccess *access) {
    static const Object *cache[1 << CACHED_OBJECT_BITS];
    uintptr_t address = (uintptr_t)access->info.address;
    const Object **cached = &cache[scatter((uintptr_t)access->info.instruction, CACHED_OBJECT_BITS)];
    if (!*cached || !reaches(*cached, address, 0))
        *cached = object_at(address);
    return *cached;
}

bool check_address(const TracedThread *thread, const TracedAccess *access) {
    const Object *target = is_in_global_memory(access) ? recall_target(access) : NULL;
    return check_target(thread, access, target ?: find_target(thread, access));
}
