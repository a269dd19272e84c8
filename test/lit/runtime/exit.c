// Another thread goes on launching while the process exits, even after the libraries' destructors have run.
// RUN: %handmade && timeout 60 %t 2>&1 | FileCheck %s --implicit-check-not={{.}}
// CHECK: ok
#include "handmade.h"

#include <pthread.h>
#include <unistd.h>

static _Atomic unsigned launches;

static void nothing(OcelotThread *thread) {
    (void)thread;
}

static void *keep_launching(void *module) {
    while (run(module, (OcelotDim){64, 1, 1}, (OcelotDim){32, 1, 1}) == OCELOT_OK)
        launches++;
    _exit(1);
}

static void await_launches(void) {
    for (unsigned first = launches; launches < first + 20;)
        usleep(100);
}

/* Streams are flushed last of all. */
static ssize_t write_late(void *cookie, const char *text, size_t bytes) {
    (void)cookie;
    await_launches();
    return write(STDOUT_FILENO, text, bytes);
}

int main(void) {
    OcelotVariant variant = {nothing, OCELOT_TIER_THREAD, OCELOT_LAYOUT_LINEAR, 1, 1, .may_wait = 1};
    pthread_t thread;
    EXPECT(pthread_create(&thread, NULL, keep_launching, (void *)module_of(&variant, 1)) == 0);
    await_launches();
    fputs("ok\n", fopencookie(NULL, "w", (cookie_io_functions_t){.write = write_late}));
}
