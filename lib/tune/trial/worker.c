#include "tune/trial/trial.h"

#include "common/system/process.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { POLL_MS = 100, MAX_MESSAGE = 300 };

/* In a process group of its own, so that a key meant for the tuner does not look like a crash. */
const char *worker_start(Arena *arena, const Toolchain *toolchain, Worker *worker) {
    const char *program = arena_printf(arena, "%s/" WORKER_PROGRAM, toolchain->prefix);
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return arena_printf(arena, "cannot make a socket: %m");
    worker->socket = ends[0];
    worker->log = memory_file("ocelot-trial", (Bytes){0});
    int nowhere = worker->log < 0 ? -1 : open("/dev/null", O_WRONLY | O_CLOEXEC);
    int error = nowhere < 0 ? errno
                            : process_spawn(&worker->process, (const char *[]){program, toolchain->target, NULL},
                                            (Streams){{ends[1], nowhere, worker->log}}, POSIX_SPAWN_SETPGROUP, environ);
    if (nowhere >= 0)
        close(nowhere);
    close(ends[1]);
    if (!error)
        return NULL;
    worker->process = 0;
    close(worker->socket);
    if (worker->log >= 0)
        close(worker->log);
    return arena_printf(arena, "cannot run '%s': %s", program, strerror(error));
}

int worker_stop(Worker *worker) {
    int status = 0;
    if (!worker->process)
        return status;
    kill(worker->process, SIGKILL);
    TEMP_FAILURE_RETRY(waitpid(worker->process, &status, 0));
    close(worker->socket);
    close(worker->log);
    worker->process = 0;
    return status;
}

/* Returns false if the worker is gone or late, or the search is interrupted. */
static bool transfer(const Worker *worker, short direction, void *data, size_t bytes, double deadline) {
    for (char *at = data; bytes;) {
        if (poll(&(struct pollfd){worker->socket, .events = direction}, 1, POLL_MS) <= 0) {
            if (clock_ms() > deadline || (worker->is_interrupted && *worker->is_interrupted))
                return false;
            continue;
        }
        ssize_t moved = direction == POLLIN ? recv(worker->socket, at, bytes, MSG_DONTWAIT)
                                            : send(worker->socket, at, bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (moved == 0 || (moved < 0 && errno != EAGAIN && errno != EINTR))
            return false;
        at += moved > 0 ? moved : 0;
        bytes -= moved > 0 ? (size_t)moved : 0;
    }
    return true;
}

/* The runtime's own line says more than a status does. */
static const char *last_words(Arena *arena, const Worker *worker) {
    StringVec lines = text_split(arena, file_read_log(arena, worker->log).data, "\n");
    const char *line = lines.count ? lines.items[lines.count - 1] : NULL;
    return line ? arena_printf(arena, " (%.*s)", MAX_MESSAGE, text_after(line, "ocelot: ") ?: line) : "";
}

static Answer without_reply(Arena *arena, Worker *worker, double deadline, double seconds) {
    bool is_late = clock_ms() > deadline;
    const char *words = last_words(arena, worker);
    int status = worker_stop(worker);
    if (is_late)
        return (Answer){TIMES_OUT, OCELOT_ERROR_LAUNCH_FAILED,
                        .why =
                            arena_printf(arena, "not done after %.3g s; the option 'timeout' can allow more", seconds)};
    return (Answer){FAILS_TO_RUN, OCELOT_ERROR_LAUNCH_FAILED,
                    .why = arena_printf(
                        arena, "%s%s", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "its process ended", words)};
}

Answer worker_ask(Arena *arena, Worker *worker, Request request, Bytes payload, double seconds) {
    double deadline = clock_ms() + 1e3 * seconds;
    Reply reply;
    request.payload_bytes = payload.size;
    if (!transfer(worker, POLLOUT, &request, sizeof request, deadline) ||
        !transfer(worker, POLLOUT, (void *)payload.data, payload.size, deadline) ||
        !transfer(worker, POLLIN, &reply, sizeof reply, deadline))
        return without_reply(arena, worker, deadline, seconds);
    char *bytes = arena_array(arena, char, reply.answer_bytes + 1);
    if (!transfer(worker, POLLIN, bytes, reply.answer_bytes, deadline))
        return without_reply(arena, worker, deadline, seconds);
    if (reply.status)
        return (Answer){FAILS_TO_RUN, reply.status,
                        .why = arena_printf(arena, "%s%s", bytes, last_words(arena, worker))};
    return (Answer){.bytes = {bytes, reply.answer_bytes}, reply.ms};
}
