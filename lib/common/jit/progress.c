/* Shows what a program is waiting for. Its kernels compile one after the other, so short waits add up. */
#include "common/jit/request.h"

#include <errno.h>
#include <poll.h>
#include <sys/pidfd.h>
#include <time.h>
#include <unistd.h>

enum { SECOND_MS = 1000, NS_PER_MILLISECOND = 1000 * 1000, QUIET_MS = 1500, PAUSE_MS = 500 };

/* The program may be in the middle of a line. So the text goes after the cursor, never wraps, and leaves the cursor
 * where it was. */
#define BEGIN_NOTE "\0337\033[?7l"
#define END_NOTE ERASE_NOTE "\033[?7h\0338"
#define ERASE_NOTE "\033[K"

static uint64_t now_ms(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (uint64_t)time.tv_sec * SECOND_MS + (uint64_t)time.tv_nsec / NS_PER_MILLISECOND;
}

void jit_show_wait(const JitRequest *request, pid_t compiler) {
    static _Atomic uint64_t busy_since, last_busy;
    struct pollfd end = {pidfd_open(compiler, 0), .events = POLLIN};
    if (end.fd < 0)
        return;
    if (now_ms() > last_busy + PAUSE_MS)
        busy_since = now_ms();
    bool is_shown = false;
    for (int ready = 0; ready == 0 || (ready < 0 && errno == EINTR); ready = poll(&end, 1, PAUSE_MS / 2)) {
        uint64_t since = busy_since, waited = (last_busy = now_ms()) - since;
        if (waited < QUIET_MS)
            continue;
        is_shown = true;
        fprintf(request->terminal, BEGIN_NOTE " ocelot: %u s, %s%s" END_NOTE, (unsigned)(waited / SECOND_MS),
                request->kernel ? "compiling " : "loading PTX", request->kernel ?: "");
    }
    last_busy = now_ms();
    if (is_shown)
        fputs(ERASE_NOTE, request->terminal);
    close(end.fd);
}
