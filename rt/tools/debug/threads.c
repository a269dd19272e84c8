/* Naming, listing and choosing threads. */
#include "tools/debug/debugger.h"
#include "tools/lockstep.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

const Warp *warp_of_thread(const TracedThread *thread) {
    return &thread->block->block->fibers.warps[thread->info.index / OCELOT_WARP_SIZE];
}

static const char *triple_text(const uint32_t id[3]) {
    return arena_printf(&scratch, "(%u,%u,%u)", id[0], id[1], id[2]);
}

const char *thread_text(const TracedThread *thread) {
    return arena_printf(&scratch, "block %s, thread %s", triple_text(thread->block->info.id),
                        triple_text(thread->info.id));
}

/* Commas and parentheses may be left out. */
static Coordinates read_coordinates(const char **text) {
    Coordinates coordinates = {0};
    const char *rest = *text + strspn(*text, "( \t");
    while (coordinates.count < 3 && isdigit((unsigned char)*rest)) {
        coordinates.values[coordinates.count++] = strtoull(rest, (char **)&rest, 10);
        rest += strspn(rest, "), \t");
    }
    if (!coordinates.count)
        refuse("expected X or X,Y,Z instead of '%s'", *text);
    *text = rest;
    return coordinates;
}

void read_selection(const char **text, Selection *selection) {
    for (bool is_block; (is_block = take_word(text, "block")) || take_word(text, "thread");)
        *(is_block ? &selection->block : &selection->thread) = read_coordinates(text);
}

/* Returns false if they lie outside. */
static bool locate(Coordinates coordinates, const uint32_t size[3], uint32_t id[3]) {
    uint64_t *values = coordinates.values;
    for (size_t axis = 0; axis < 3; axis++) {
        if (coordinates.count == 1 && axis < 2) {
            values[axis + 1] = values[axis] / size[axis];
            values[axis] %= size[axis];
        }
        if (values[axis] >= size[axis])
            return false;
        id[axis] = (uint32_t)values[axis];
    }
    return true;
}

static bool names(Coordinates coordinates, const uint32_t size[3], const uint32_t id[3]) {
    uint32_t named[3];
    return !coordinates.count || (locate(coordinates, size, named) && memcmp(named, id, sizeof named) == 0);
}

bool is_selected(const Selection *selection, const TracedThread *thread) {
    const OcelotTraceBlock *block = thread->info.block;
    return names(selection->block, block->kernel->grid, block->id) &&
           names(selection->thread, block->kernel->block, thread->info.id);
}

static uint32_t index_in_block(const uint32_t size[3], const uint32_t id[3]) {
    return id[0] + size[0] * (id[1] + size[1] * id[2]);
}

const TracedThread *selected_thread(const Selection *selection, const TracedBlock *block) {
    const OcelotTraceKernel *kernel = block->info.kernel;
    uint32_t id[3];
    bool is_named = selection->thread.count && locate(selection->thread, kernel->block, id) &&
                    names(selection->block, kernel->grid, block->info.id);
    return is_named ? &block->threads[index_in_block(kernel->block, id)] : NULL;
}

static const char *coordinates_text(const char *what, Coordinates coordinates) {
    const uint64_t *values = coordinates.values;
    if (coordinates.count < 2)
        return coordinates.count ? arena_printf(&scratch, " %s %" PRIu64, what, values[0]) : "";
    return arena_printf(&scratch, " %s (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", what, values[0], values[1], values[2]);
}

const char *selection_text(const Selection *selection) {
    return arena_printf(&scratch, "%s%s", coordinates_text("block", selection->block),
                        coordinates_text("thread", selection->thread));
}

static void choose(const char *what, Coordinates coordinates, const uint32_t size[3], uint32_t id[3]) {
    if (coordinates.count && !locate(coordinates, size, id))
        refuse("there is no%s in a %s of %s", coordinates_text(what, coordinates), *what == 'b' ? "grid" : "block",
               triple_text(size));
}

void command_switch(Arguments arguments) {
    OcelotTraceThread thread = focused_thread()->info;
    OcelotTraceBlock block = *thread.block;
    const char *text = arguments.text;
    if (!*text || (!arguments.variant && strpbrk(text, "0123456789") == NULL)) {
        say("[%s]\n", thread_text(focus.thread));
        return;
    }
    Selection selection = {0};
    if (arguments.variant)
        *(arguments.variant == 'b' ? &selection.block : &selection.thread) = read_coordinates(&text);
    read_selection(&text, &selection);
    if (*text)
        refuse("expected 'block' or 'thread' instead of '%s'", text);
    const uint32_t *size = block.kernel->block;
    choose("block", selection.block, block.kernel->grid, block.id);
    choose("thread", selection.thread, size, thread.id);
    go_to_thread(block.id, index_in_block(size, thread.id));
}

void show_kernel(Arguments arguments) {
    (void)arguments;
    const OcelotTraceKernel *kernel = focused_thread()->info.block->kernel;
    say("Kernel %s, grid %s, block %s", kernel->name, triple_text(kernel->grid), triple_text(kernel->block));
    if (kernel->dynamic_shared_bytes)
        say(", %zu bytes of dynamic shared memory", kernel->dynamic_shared_bytes);
    say("\n");
}

static const char *state_text(const TracedThread *thread) {
    const TracedInstruction *at = user_instruction(thread);
    if (!at)
        return warp_of_thread(thread)->live >> lane_of(thread) & 1 ? "not started" : "ended";
    return arena_printf(&scratch, "at %s:%u", at->info.file, at->info.line);
}

/* Neighbours that are at the same line share a row. */
void show_threads(Arguments arguments) {
    (void)arguments;
    vec_each(block, &focused_thread()->block->launch->blocks) {
        const TracedThread *threads = (*block)->threads, *end = threads + (*block)->thread_count;
        for (const TracedThread *first = threads, *last; first < end; first = last + 1) {
            const char *state = state_text(first);
            for (last = first; last + 1 < end && strcmp(state_text(last + 1), state) == 0;)
                last++;
            bool has_focus = focus.thread->block == *block && focus.thread >= first && focus.thread <= last;
            say("%c %s%s%s: %s\n", has_focus ? '*' : ' ', thread_text(first), first == last ? "" : " to ",
                first == last ? "" : triple_text(last->info.id), state);
        }
    }
}
