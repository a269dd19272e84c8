/* An access is announced before it happens, so a watchpoint notes it, and stops at the thread's next event. */
#include "tools/debug/debugger.h"
#include "tools/debug/values/values.h"

#include <string.h>

typedef struct Watchpoint {
    int number, kinds;
    const char *text;
    Value value;
    char letter;
    Selection selection;
    const char *start;         /* On the host. NULL in shared memory, where it is an offset in each block of... */
    const char *kernel;        /* ...the kernel of this name. */
    const TracedThread *owner; /* Of a register or of local memory, which lasts as long as... */
    size_t frames;             /* ...so many frames do. */
    char *old;

    /* The access that is under way. */
    const TracedThread *thread;
    const TracedInstruction *instruction, *in_source;
    size_t offset;
    bool is_write;
} Watchpoint;

static Vec(Watchpoint) watchpoints;

static const char *start_for(const Watchpoint *watchpoint, const TracedThread *thread) {
    return watchpoint->start ?: thread->block->block->abi.shared + watchpoint->value.address;
}

static bool overlaps(const char *a, size_t a_bytes, const char *b, size_t b_bytes) {
    return (uintptr_t)a < (uintptr_t)b + b_bytes && (uintptr_t)b < (uintptr_t)a + a_bytes;
}

static void note_access(void *data, const OcelotTraceThread *info, const OcelotTraceAccess *access) {
    (void)data;
    static const int kinds[] = {[OCELOT_ACCESS_LOAD] = WATCH_READS,
                                [OCELOT_ACCESS_STORE] = WATCH_WRITES,
                                [OCELOT_ACCESS_ATOMIC] = WATCH_READS | WATCH_WRITES};
    const TracedThread *thread = (const TracedThread *)info;
    vec_each(watchpoint, &watchpoints) {
        const char *start = start_for(watchpoint, thread), *address = access->address;
        size_t size = size_of_type(watchpoint->value.type);
        if (!overlaps(start, size_of_value(watchpoint->value), address, access->bytes) || watchpoint->thread ||
            !(watchpoint->kinds & kinds[access->kind]) || !is_selected(&watchpoint->selection, thread) ||
            (!watchpoint->start && watchpoint->kernel != info->block->kernel->name))
            continue;
        watchpoint->offset = address > start ? (size_t)(address - start) / size * size : 0;
        watchpoint->thread = read_host_memory(watchpoint->old, start + watchpoint->offset, size) ? thread : NULL;
        watchpoint->instruction = (const TracedInstruction *)access->instruction;
        watchpoint->in_source = user_instruction(thread);
        watchpoint->is_write = access->kind != OCELOT_ACCESS_LOAD;
    }
}

static void show_hit(Watchpoint *watchpoint, const TracedThread *thread) {
    const PtxType *type = watchpoint->value.type;
    const char *now = start_for(watchpoint, thread) + watchpoint->offset;
    const OcelotTraceInstruction *place = &(watchpoint->in_source ?: watchpoint->instruction)->info;
    say("Watchpoint %d: %s", watchpoint->number, watchpoint->text);
    if (watchpoint->value.length)
        say(", element %zu", watchpoint->offset / size_of_type(type));
    say("\n%s at %s:%u by %s\n", watchpoint->is_write ? "Written" : "Read", place->file, place->line,
        watchpoint->instruction->info.text);
    if (watchpoint->is_write)
        say("Old value = %s\n", bytes_text(type, watchpoint->old, watchpoint->letter));
    say("%s = %s\n", watchpoint->is_write ? "New value" : "Value", bytes_text(type, now, watchpoint->letter));
    memcpy(watchpoint->old, now, size_of_type(type));
    watchpoint->thread = NULL;
}

void check_watchpoints(TracedThread *thread) {
    bool stops = false;
    vec_each(watchpoint, &watchpoints) {
        bool is_own_register = watchpoint->value.space == PTX_REG && watchpoint->owner == thread;
        if (is_own_register ? memcmp(watchpoint->old, watchpoint->start, size_of_value(watchpoint->value)) != 0
                            : watchpoint->thread == thread) {
            show_hit(watchpoint, thread);
            stops = true;
        }
        if (is_own_register && thread->frames.count == watchpoint->frames)
            watchpoint->instruction = top_frame(thread)->at;
    }
    if (stops)
        stop_in(thread, "");
}

static bool touches(const Watchpoint *watchpoint, Region region, Extent extent) {
    for (size_t row = 0; watchpoint->start && row < extent.height * extent.depth; row++)
        if (overlaps(watchpoint->start, size_of_value(watchpoint->value),
                     region_row(region, row % extent.height, row / extent.height), extent.width))
            return true;
    return false;
}

static void transferred(const Copy *copy, const Fill *fill, uint64_t start_ns) {
    (void)start_ns;
    vec_each(watchpoint, &watchpoints)
        if (watchpoint->kinds & WATCH_WRITES &&
            touches(watchpoint, copy ? copy->to : fill->to, copy ? copy->extent : fill->extent))
            say("Watchpoint %d: %s is written by a %s\n", watchpoint->number, watchpoint->text, copy ? "copy" : "fill");
}

void listen_for_watchpoints(Listener *listener) {
    listener->plugin.memory = note_access;
    listener->transferred = transferred;
}

size_t delete_watchpoints(int number) {
    size_t before = watchpoints.count;
    watchpoints.count = 0;
    for (size_t i = 0; i < before; i++)
        if (number && watchpoints.items[i].number != number)
            watchpoints.items[watchpoints.count++] = watchpoints.items[i];
    return before - watchpoints.count;
}

void drop_watchpoints_of(const TracedThread *thread, size_t frames_left) {
    for (size_t i = watchpoints.count; i-- > 0;) {
        Watchpoint *watchpoint = &watchpoints.items[i];
        if (watchpoint->thread == thread)
            watchpoint->thread = NULL;
        if (watchpoint->owner == thread && watchpoint->frames > frames_left) {
            say("Watchpoint %d is deleted, since its function has returned\n", watchpoint->number);
            delete_watchpoints(watchpoint->number);
        }
    }
}

/* With a space or a plain number it is an address, and GPU Ocelot's TYPE or TYPE[LENGTH] may follow. */
static Value read_watched(Scope *scope, const char *text) {
    PtxSpace space = take_space(&text);
    if (space)
        take_word(&text, "address");
    Value value = evaluate(scope, &text);
    if (!value.is_lvalue || (space && value.space != space))
        value = dereference(scope, rvalue(scope, value), space);
    if (value.source_type) /* A structure is watched word by word. */
        value = (Value){value.type, .is_lvalue = true, .space = value.space, .address = value.address,
                        .length = size_of_value(value) > size_of_type(value.type)
                                      ? size_of_value(value) / size_of_type(value.type)
                                      : 0};
    const PtxType *type = take_type(&text);
    value.type = type ?: value.type;
    if (type && *text == '[') {
        value.length = read_count(arena_copy(&scratch, text + 1, strcspn(text + 1, "]")), 0);
        text = strchr(text, ']') ? strchr(text, ']') + 1 : text;
    }
    if (*text)
        refuse("expected an operator or a type instead of '%s'", text);
    return value;
}

static void find_owner(Watchpoint *watchpoint, const Scope *scope) {
    const TracedThread *thread = scope->thread;
    const OcelotBlock *block = &thread->block->block->abi;
    if ((uintptr_t)watchpoint->start - (uintptr_t)block->shared < OCELOT_SHARED_WINDOW_BYTES) {
        watchpoint->value.address = (uint64_t)(watchpoint->start - block->shared);
        watchpoint->start = NULL;
        watchpoint->kernel = thread->info.block->kernel->name;
    } else if ((uintptr_t)watchpoint->start - (uintptr_t)block->local_begin < block->local_bytes) {
        watchpoint->owner = thread;
        watchpoint->frames = (size_t)(scope->frame - thread->frames.items) + 1;
        watchpoint->instruction = scope->frame->at;
    }
}

void command_watch(Arguments arguments) {
    Format format = read_format(arguments.format);
    Scope scope = scope_of_focus(&format);
    const char *text = arguments.text, *what = take_until_clauses(&text);
    Watchpoint watchpoint = {.kinds = arguments.variant, .value = read_watched(&scope, what), .letter = format.letter};
    read_selection(&text, &watchpoint.selection);
    if (*text)
        refuse("expected 'block' or 'thread' instead of '%s'", text);
    Value value = watchpoint.value;
    watchpoint.start = host_address(&scope, value.space, value.address);
    watchpoint.old = arena_array(&lasting, char, size_of_type(value.type));
    if (!read_host_memory(watchpoint.old, watchpoint.start, size_of_type(value.type)))
        refuse("cannot read the memory of '%s'", what);
    if (scope.thread)
        find_owner(&watchpoint, &scope);
    if (value.space == PTX_REG && (!watchpoint.owner || watchpoint.kinds != WATCH_WRITES))
        refuse("only 'watch' takes a register, and no special one; '*%s' is what it points at", what);
    if (value.space == PTX_PARAM && !watchpoint.owner && watchpoint.kinds == WATCH_WRITES)
        refuse("a kernel's parameter never changes; '%s[0]' is what it points at", what);
    watchpoint.is_write = true;
    watchpoint.text = arena_strdup(&lasting, what);
    watchpoint.number = new_point_number();
    vec_push(&lasting, &watchpoints, watchpoint);
    say("Watchpoint %d: %s%s\n", watchpoint.number, what, selection_text(&watchpoint.selection));
}

size_t show_watchpoints(void) {
    static const char *const kinds[] = {"", "writes", "reads", "reads and writes"};
    vec_each(watchpoint, &watchpoints)
        say("Watchpoint %d: %s%s, for %s\n", watchpoint->number, watchpoint->text,
            selection_text(&watchpoint->selection), kinds[watchpoint->kinds]);
    return watchpoints.count;
}
