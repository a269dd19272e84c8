// The corners of device printf, and when its text appears.
// RUN: %handmade && %t | FileCheck %s --strict-whitespace --match-full-lines
// RUN: %t flood | count 200000
// RUN: %t wide | wc -c | grep -x 1048576
// gcc 12's sanitizers may leave their own locks held in a child.
// RUN: %if !sanitized %{ timeout 60 %t fork | count 1 %}
#include "handmade.h"

#include <stdatomic.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void corners(OcelotThread *thread) {
    (void)thread;
    const struct {
        int width, precision;
        double value;
        int narrow;
        const char *missing;
        size_t size;
    } arguments = {-8, 2, 1.5, 0x1FF, NULL, (size_t)1 << 40};
    EXPECT(ocelot_rt_printf("[%*.*f] %hhu %s %zu\n", &arguments) == 6);
    EXPECT(ocelot_rt_printf("%n and %y stay, 5%% too %", NULL) == 0);
    EXPECT(ocelot_rt_printf("\n", NULL) == 0);
    EXPECT(ocelot_rt_printf(NULL, NULL) == -1);
}

static void flood(OcelotThread *thread) {
    ocelot_rt_printf("more than the buffer holds, from thread %u\n", &thread->place.index);
}

static void wide(OcelotThread *thread) {
    (void)thread;
    ocelot_rt_printf("%*d", (int[]){INT32_MAX, 0});
}

static atomic_bool has_printed, may_end;

static void keep_locks_busy(OcelotThread *thread) {
    (void)thread;
    ocelot_rt_printf("once\n", NULL);
    for (has_printed = true; !may_end;) {
        ocelot_rt_printf("", NULL);
        ocelot_rt_free(ocelot_rt_malloc(1));
    }
}

/* A child neither repeats its parent's text nor waits for a lock that the kernel held. */
static int fork_beside_kernel(void) {
    OcelotVariant variant = {keep_locks_busy, OCELOT_TIER_THREAD, OCELOT_LAYOUT_LINEAR, 1, 1, .may_wait = 0};
    EXPECT(ocelot_launch(module_of(&variant, 1), "kernel", (OcelotLaunch){{1, 1, 1}, {1, 1, 1}, 0}, NULL) == OCELOT_OK);
    while (!has_printed)
        usleep(100);
    for (int i = 0, status; i < 20; i++) {
        if (fork() == 0)
            _exit(ocelot_reset());
        EXPECT(wait(&status) > 0 && status == 0);
    }
    may_end = true;
    return ocelot_synchronize();
}

int main(int argc, char **argv) {
    if (argc > 1 && strcmp(argv[1], "fork") == 0)
        return fork_beside_kernel();
    if (argc > 1 && strcmp(argv[1], "wide") == 0)
        return run_fibers(wide, OCELOT_TIER_THREAD, 1, 1);
    if (argc > 1)
        return run_fibers(flood, OCELOT_TIER_THREAD, 200, 1000);
    OcelotVariant variant = {corners, OCELOT_TIER_THREAD, OCELOT_LAYOUT_LINEAR, 1, 1, .may_wait = 0};
    const OcelotModule *module = module_of(&variant, 1);
    OcelotLaunch one = {{1, 1, 1}, {1, 1, 1}, 0};
    EXPECT(ocelot_launch(module, "kernel", one, NULL) == OCELOT_OK);
    //      CHECK:before
    // CHECK-NEXT:[1.50    ] 255 (null) 1099511627776
    // CHECK-NEXT:%n and %y stay, 5% too %
    // CHECK-NEXT:after
    puts("before");
    EXPECT(ocelot_synchronize() == OCELOT_OK);
    puts("after");
    // A program that does not synchronize still gets its text.
    // CHECK-NEXT:[1.50    ] 255 (null) 1099511627776
    return ocelot_launch(module, "kernel", one, NULL);
}
