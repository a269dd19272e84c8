/* Follows one thread to its next line or instruction. */
#include "tools/debug/control.h"

static void follow(TracedThread *thread, Motion motion) {
    control.motion = motion;
    target.launch = thread->block->launch;
    target.thread = thread;
    target.arrivals = debugged(thread)->arrivals;
    target.depth = motion == MOTION_NEXT || motion == MOTION_FINISH ? focus.selected + 1 : focus.depth;
    find_places(thread, &target.places);
    target.frames = thread->frames.count;
}

/* A step shows only the line, unless it has led to another function. */
void end_step(TracedThread *thread, size_t depth) {
    session.services->flush_printf();
    focus_on(thread, depth);
    const Place *place = selected_place();
    if (focus.depth != target.depth || place->file != target.places.items[target.depth - 1].file ||
        thread->frames.count != target.frames)
        show_function(place);
    show_line(place);
    if (place->position && (control.motion == MOTION_STEP_INSTRUCTION || control.motion == MOTION_NEXT_INSTRUCTION))
        show_instruction(top_frame(thread)->at);
    take_lead(thread);
    if (--control.repeats)
        follow(thread, control.motion);
    else
        wait_for_user();
}

/* A line may start with inlined code, which a step enters without running anything. */
static bool enter_inlined(void) {
    if (focus.depth >= find_places(focus.thread, &focus.places))
        return false;
    focus_on(focus.thread, focus.depth + 1);
    show_function(selected_place());
    show_line(selected_place());
    return true;
}

void command_move(Arguments arguments) {
    Motion motion = arguments.variant;
    control.repeats = read_count(arguments.text, 1) ?: 1;
    if (motion < MOTION_STEP || !focus.thread || control.has_failed) {
        control.motion = motion < MOTION_STEP ? motion : MOTION_ANY_THREAD;
        return;
    }
    if (motion == MOTION_FINISH && !focus.selected)
        refuse("'finish' needs a caller, and this is the kernel");
    while (motion == MOTION_STEP && enter_inlined())
        if (!--control.repeats)
            return;
    follow(focus.thread, motion);
}

size_t depth_of_step(const TracedThread *thread) {
    static PlaceVec places;
    if (debugged(thread)->arrivals == target.arrivals)
        return 0;
    if (control.motion == MOTION_STEP_INSTRUCTION || control.motion == MOTION_NEXT_INSTRUCTION)
        return control.motion == MOTION_STEP_INSTRUCTION || thread->frames.count <= target.frames ? SIZE_MAX : 0;
    if (!has_line(top_frame(thread)->at))
        return 0;
    size_t depth = find_places(thread, &places);
    for (size_t i = 0; i < min_size(depth, target.depth - (control.motion == MOTION_FINISH)); i++)
        if (places.items[i].line != target.places.items[i].line || places.items[i].file != target.places.items[i].file)
            return i + 1;
    if (depth < target.depth)
        return depth;
    return control.motion == MOTION_STEP && depth > target.depth ? target.depth + 1 : 0;
}
