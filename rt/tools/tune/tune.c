/* Decides which launches to search on. */
#include "tools/tune/tune.h"

#include "common/fatbin/select.h"
#include "common/support/demangle.h"
#include "common/support/map.h"
#include "common/tuning/tuning.h"
#include "devices/cpu/exec/worker.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* After its first launch a kernel is searched again only on one that is likely to take far longer than any so far. */
enum { MAX_SEARCHES = 4, GROWTH = 3, SHORTEST_NS = 100 * NS_PER_US };

typedef struct History {
    unsigned searches;
    double threads;              /* The most that a searched launch had. */
    double searched_ns, last_ns; /* The longest that one took, and what the last launch took. */
    double last_threads;
} History;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static Arena lasting;
static bool is_quiet;
static Map histories; /* By Kernel. */

void send_tuning(const TunedKernel *entry, const char *why_not, json_t *rejected) {
    send_record(
        json_pack("{so ss* so*}", "tuning", tuned_kernel_json(entry), "why_not", why_not, "rejected", rejected));
}

static const Source *unpack_units(Arena *arena, const Container *container) {
    Source *inputs = arena_array(arena, Source, container->units.count);
    for (size_t i = 0; i < container->units.count; i++) {
        inputs[i].name = container->units.items[i].name;
        if (!container_unpack_ptx(arena, container->units.items[i].packed_ptx, &inputs[i].text))
            return NULL;
    }
    return inputs;
}

static void search(Arena *arena, const Launch *launch) {
    const Instance *instance = launch->kernel->instance;
    const Container *container = &instance->module->container;
    const KernelInfo *info = launch->kernel->info;
    const Source *inputs = unpack_units(arena, container);
    if (!inputs) {
        complain("cannot tune %s: its PTX is damaged", info->name);
        return;
    }
    TunedKernel entry = {
        info->name, kernel_fingerprint(arena, inputs[info->unit].text.data, info->name),
        .target =
            select_image(arena, container, instance->device->processor, session.services->settings->target).target};
    if (launch->cooperative || uses_fibers(session.services->choose_variant(launch->code, launch->block))) {
        send_tuning(&entry, "its threads may wait for each other", NULL);
        return;
    }
    if (!is_quiet)
        complain("tuning %s on %.0f blocks of %u x %u x %u", demangle(arena, info->name), (double)volume(launch->grid),
                 launch->block[0], launch->block[1], launch->block[2]);
    send_tuning(&entry, "its search ended early", NULL);
    pid_t child = session.services->tuning_fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        search_choices(launch, inputs, entry);
        _exit(0);
    }
    if (child < 0)
        complain("cannot tune %s: %m", info->name);
    else
        TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
}

static bool is_worth_searching(const History *history, double threads) {
    double expected_ns = history->searches ? history->last_ns * threads / history->last_threads : 0;
    return !history->searches || (history->searches < MAX_SEARCHES &&
                                  (threads >= GROWTH * history->threads ||
                                   (expected_ns > SHORTEST_NS && expected_ns >= GROWTH * history->searched_ns)));
}

/* Other streams' launches wait during a search, so that they do not disturb its times. */
static void run_launch(const Launch *launch) {
    double threads = (double)volume(launch->grid) * (double)volume(launch->block);
    pthread_mutex_lock(&lock);
    History *history = map_get(&histories, launch->kernel);
    if (!history)
        map_put(&lasting, &histories, launch->kernel, history = arena_new(&lasting, History));
    bool searches = is_worth_searching(history, threads);
    if (searches) {
        Arena arena = {0};
        history->searches++;
        history->threads = threads > history->threads ? threads : history->threads;
        history->last_threads = threads;
        search(&arena, launch);
        arena_free(&arena);
    }
    pthread_mutex_unlock(&lock);

    uint64_t start = monotonic_ns();
    session.services->run_launch(launch);
    double taken = (double)(monotonic_ns() - start);
    pthread_mutex_lock(&lock);
    history->last_ns = taken;
    history->last_threads = threads;
    history->searched_ns = searches && taken > history->searched_ns ? taken : history->searched_ns;
    pthread_mutex_unlock(&lock);
}

bool start_tuning(json_t *options) {
    is_quiet = json_is_true(json_object_get(options, "quiet"));
    session.run_launch = options ? run_launch : NULL;
    return true;
}
