/* The objects in global memory, live and freed: what made them, and what is wrong with how the program frees them. */
#include "common/support/demangle.h"
#include "common/support/text.h"
#include "core/memory/memory.h"
#include "tools/check/checker.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_NEAR_BYTES = 1 << 30, MAPPED_BITS_BYTES = 64 << 10 };

/* A call of the host's, or an instruction. */
typedef struct Deed {
    HostStack host;
    CallPath *path;
} Deed;

typedef struct History {
    const Allocation *allocation; /* NULL once it is freed, or if a kernel made it. */
    Deed made, freed;
    bool is_leak_reported;
} History;

static Arena arena;
static void *by_address; /* A tsearch() tree. A freed object stays until another takes its place. */
/* Objects are never given back, so a stale pointer to one is safe to look at. */
static Vec(Object *) spare;

/* Ranges that overlap are equal. */
static int compare_objects(const void *left, const void *right) {
    const Object *a = left, *b = right;
    if (a->base < b->base)
        return b->base - a->base < a->size ? 0 : -1;
    return a->base - b->base < b->size ? 0 : 1;
}

static Object *object_within(uintptr_t base, size_t size) {
    Object **found = (Object **)tfind(&(Object){.base = base, .size = size}, &by_address, compare_objects);
    return found ? *found : NULL;
}

Object *object_at(uintptr_t address) {
    return object_within(address, 1);
}

const Object *object_near(uintptr_t address) {
    const Object *found = NULL;
    for (size_t reach = 1; !found && reach <= MAX_NEAR_BYTES; reach *= 2)
        found = object_within(address - min_size(reach, address), 2 * reach);
    return found;
}

/* Bits that are never set cost nothing. */
static uint8_t *allocate_bits(size_t size) {
    size_t bytes = size / 8 + 1;
    if (bytes < MAPPED_BITS_BYTES)
        return calloc(bytes, 1);
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_NOHUGEPAGE);
    return pages;
}

static void drop_bits(Object *object) {
    size_t bytes = object->size / 8 + 1;
    if (bytes < MAPPED_BITS_BYTES)
        free(object->written);
    else if (object->written)
        munmap(object->written, bytes);
    object->written = NULL;
}

static void forget(Object *object) {
    tdelete(object, &by_address, compare_objects);
    drop_bits(object);
    object->size = 0;
    vec_push(&arena, &spare, object);
}

static History *add_object(const void *base, size_t size, ObjectKind kind) {
    for (Object *old; (old = object_within((uintptr_t)base, size));)
        forget(old);
    Object *object = spare.count ? vec_pop(&spare) : arena_new(&arena, Object);
    History *history = object->history ?: arena_new(&arena, History);
    *history = (History){0};
    *object = (Object){(uintptr_t)base, size, kind, .history = history};
    if (is_checked(FINDING_UNINITIALIZED) && (kind == OBJECT_DEVICE || kind == OBJECT_MANAGED || kind == OBJECT_HEAP))
        object->written = allocate_bits(size);
    tsearch(object, &by_address, compare_objects);
    return history;
}

static Deed deed_of(const TracedThread *thread) {
    return thread ? (Deed){.path = call_path_of(thread)} : (Deed){.host = host_stack()};
}

static Party party_of_deed(const Deed *deed) {
    return (Party){deed->path, .host = deed->path ? NULL : &deed->host};
}

/* The program may use again, as ordinary memory, what it had only lent. */
static void end_object(Object *object, const TracedThread *thread) {
    if (object->kind == OBJECT_RANGE || object->kind == OBJECT_VARIABLE) {
        forget(object);
        return;
    }
    drop_bits(object);
    object->is_freed = true;
    object->history->allocation = NULL;
    object->history->freed = deed_of(thread);
}

static const char *describe_object(Arena *scratch, const Object *object) {
    static const char *const kinds[] = {"allocation", "managed allocation", "pinned allocation", "heap block",
                                        "mapping",    "variable",           "shared variable",   "local variable",
                                        "parameter"};
    const Allocation *allocation = object->history ? object->history->allocation : NULL;
    const char *name = allocation && allocation->variable ? allocation->variable->info->name : object->name;
    if (name)
        return arena_printf(scratch, "the %zu-byte %s '%s'", object->size, kinds[object->kind],
                            demangle(scratch, name));
    if (object->kind == OBJECT_SHARED)
        return arena_printf(scratch, "the %zu bytes of dynamic shared memory", object->size);
    return arena_printf(scratch, "the %s%zu-byte %s at 0x%zx", object->is_freed ? "freed " : "", object->size,
                        kinds[object->kind], object->base);
}

static void note_deed(Finding *finding, const Deed *deed, const char *what) {
    Party party = party_of_deed(deed);
    if (party.path || host_place(finding_arena(finding), party.host).line)
        add_note(finding, &party, "%s here", what);
}

void note_object(Finding *finding, const Object *object, uintptr_t address, size_t bytes) {
    const char *name = describe_object(finding_arena(finding), object);
    size_t offset = address - object->base;
    if (address < object->base)
        add_note(finding, NULL, "it is %zu bytes before %s", object->base - address, name);
    else if (offset >= object->size)
        add_note(finding, NULL, "it is %zu bytes past the end of %s", offset - object->size, name);
    else if (bytes > object->size - offset)
        add_note(finding, NULL, "it runs %zu bytes past the end of %s", bytes - (object->size - offset), name);
    else
        add_note(finding, NULL, "it is at offset %zu of %s", offset, name);
    if (object->history && object->kind != OBJECT_VARIABLE)
        note_deed(finding, &object->history->made, "allocated");
    if (object->history && object->is_freed)
        note_deed(finding, &object->history->freed, "freed");
}

static ObjectKind kind_of(const Allocation *allocation) {
    static const ObjectKind kinds[] = {
        [MEMORY_HOST] = OBJECT_HOST, [MEMORY_DEVICE] = OBJECT_DEVICE, [MEMORY_MANAGED] = OBJECT_MANAGED};
    if (allocation->owner == OWNER_RUNTIME)
        return kinds[allocation->kind];
    return allocation->owner == OWNER_MODULE ? OBJECT_VARIABLE : OBJECT_RANGE;
}

static void allocated(const Allocation *allocation) {
    History *history = add_object(allocation->base, allocation->size, kind_of(allocation));
    history->allocation = allocation;
    history->made = deed_of(NULL);
}

static void released(const Allocation *allocation) {
    Object *object = object_at((uintptr_t)allocation->base);
    if (object && object->history->allocation == allocation)
        end_object(object, NULL);
}

static void written_unseen(const void *base, size_t bytes) {
    Object *object = object_within((uintptr_t)base, bytes);
    if (object)
        drop_bits(object);
}

static void kernel_allocated(const TracedThread *thread, void *base, size_t bytes, bool is_heap) {
    if (!bytes)
        return;
    if (is_heap && is_checked(FINDING_UNINITIALIZED))
        memset(base, 0, bytes);
    add_object(base, bytes, is_heap ? OBJECT_HEAP : OBJECT_RANGE)->made = deed_of(thread);
}

static void report_free(Finding *finding, uintptr_t address) {
    const Object *object = object_near(address);
    const Allocation *allocation = object ? object->history->allocation : NULL;
    if (object)
        note_object(finding, object, address, 1);
    if (!object || object->base != address)
        publish(finding, "invalid free of 0x%zx, which is not the start of an allocation", address);
    else if (object->is_freed || (allocation && !allocation->live))
        publish(finding, "double free of 0x%zx", address);
    else
        publish(finding, "invalid free of 0x%zx, which this call cannot free", address);
}

static void refused_free(const void *base) {
    HostStack stack = host_stack();
    Finding *finding = sight(&(Sighting){FINDING_USE_AFTER_FREE, "free", .party.host = &stack});
    if (finding)
        report_free(finding, (uintptr_t)base);
}

static bool kernel_freed(const TracedThread *thread, const void *base, bool is_valid) {
    Object *object = is_valid ? object_at((uintptr_t)base) : NULL;
    if (object && object->base == (uintptr_t)base)
        end_object(object, thread);
    Finding *finding = is_valid ? NULL : sight_in(thread, FINDING_USE_AFTER_FREE, "free");
    if (finding)
        report_free(finding, (uintptr_t)base);
    return is_checked(FINDING_USE_AFTER_FREE) && checked_block(thread->block)->is_chosen;
}

static void bad_transfer(const void *base, size_t bytes, bool is_written) {
    const Object *object = object_near((uintptr_t)base);
    bool is_stale = object && object->is_freed && object_holds(object, (uintptr_t)base, 1);
    HostStack stack = host_stack();
    FindingKind kind = is_stale ? FINDING_USE_AFTER_FREE : FINDING_OUT_OF_BOUNDS;
    Finding *finding = sight(&(Sighting){kind, is_written ? "copy to" : "copy from", .party.host = &stack});
    if (!finding)
        return;
    if (object)
        note_object(finding, object, (uintptr_t)base, bytes);
    else
        add_note(finding, NULL, "it is not in device memory");
    publish(finding, "%s %s %zu byte%s at 0x%zx", host_place(finding_arena(finding), &stack).call ?: "a copy",
            is_written ? "writes" : "reads", bytes, plural(bytes), (uintptr_t)base);
}

static void report_if_leaked(const void *node, VISIT visit, void *context) {
    const Object *object = *(Object *const *)node;
    History *history = object->history;
    const Allocation *allocation = history->allocation;
    bool is_owed = allocation ? allocation->owner == OWNER_RUNTIME && allocation->live && !allocation->is_condition &&
                                    (!context || allocation->context == context)
                              : object->kind == OBJECT_HEAP && !object->is_freed;
    if ((visit != postorder && visit != leaf) || !is_owed || history->is_leak_reported)
        return;
    history->is_leak_reported = true;
    Finding *finding = sight(&(Sighting){FINDING_LEAK, "", .party = party_of_deed(&history->made)});
    if (finding)
        publish(finding, "%s is never freed", describe_object(finding_arena(finding), object));
}

void report_leaks(const Context *context) {
    if (is_checked(FINDING_LEAK))
        twalk_r(by_address, report_if_leaked, (void *)context);
}

void listen_to_allocations(Listener *listener) {
    listener->allocated = allocated;
    listener->released = released;
    listener->written_unseen = written_unseen;
    listener->refused_free = refused_free;
    listener->refused_transfer = bad_transfer;
    listener->kernel_allocated = kernel_allocated;
    listener->kernel_freed = kernel_freed;
}
