#include "devices/cpu/family.h"

#include "core/launch.h"
#include "devices/cpu/cpu.h"

#include <stdlib.h>

struct Child {
    Child *next;
    Work work;
};

void family_add(Family *family, Work work, bool is_tail) {
    struct Children *children = is_tail ? &family->tail : &family->ordinary;
    Child *child = NEW(Child);
    child->work = work;
    *(children->last ? &children->last->next : &children->first) = child;
    children->last = child;
}

static Child *prepend(struct Children children, Child *rest) {
    if (!children.last)
        return rest;
    children.last->next = rest;
    return children.first;
}

/* Returns what is then left to do. */
static Child *run_grid(const Launch *given, Child *pending) {
    Family family = {0};
    Launch launch = launch_resolve(given);
    launch.family = &family;
    cpu_run(&launch);
    arena_free(&family.arena);
    return prepend(family.ordinary, prepend(family.tail, pending));
}

static Child *perform(const Work *work, Child *pending) {
    if (cpu_device.failure)
        return pending;
    if (work->kind == WORK_COPY)
        cpu_copy(&work->copy);
    else if (work->kind == WORK_FILL)
        cpu_fill(&work->fill);
    return work->kind == WORK_LAUNCH ? run_grid(&work->launch, pending) : pending;
}

void family_run(const Launch *launch) {
    for (Child *child = run_grid(launch, NULL), *next; child; child = next) {
        next = perform(&child->work, child->next);
        work_release(&child->work);
        free(child);
    }
}
