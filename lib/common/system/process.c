#include "common/system/process.h"

#include "common/support/text.h"
#include "common/support/words.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LONG_COMMAND_BYTES = 64 * 1024 };

int process_spawn(pid_t *child, const char *const *argv, Streams streams, short flags, char **environment) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    for (int i = 0; i < STREAMS; i++)
        if (streams.of[i] >= 0)
            posix_spawn_file_actions_adddup2(&actions, streams.of[i], i);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, flags);
    int error = posix_spawnp(child, argv[0], &actions, &attributes, (char **)argv, environment);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns -1 after reporting why there is no process. */
static pid_t start(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, Streams streams) {
    Bytes text = text_bytes(words_quote(arena, &(StringVec){.items = command->items + 1, .count = command->count - 1}));
    StringVec argv = {0};
    if (scratch && text.size >= LONG_COMMAND_BYTES) {
        const char *file = scratch_write(arena, diag, scratch, "arguments", text);
        if (!file)
            return -1;
        strings_push(arena, &argv, command->items[0], arena_printf(arena, "@%s", file));
    } else {
        strings_append(arena, &argv, command);
    }
    vec_push(arena, &argv, NULL);
    pid_t child;
    int error = process_spawn(&child, argv.items, streams, 0, environ);
    if (error)
        diag_error(diag, NO_LOC, "cannot run '%s': %s", argv.items[0], strerror(error));
    return error ? -1 : child;
}

/* lld writes through a mapping, so for it a full disk is a fault. */
static int wait_for(Diag *diag, pid_t child, const char *name) {
    int status = 0;
    if (child < 0)
        return -1;
    if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
        diag_error(diag, NO_LOC, "cannot wait for '%s': %m", name);
    else if (WIFSIGNALED(status))
        diag_error(diag, NO_LOC, "'%s' was killed: %s%s", name, strsignal(WTERMSIG(status)),
                   WTERMSIG(status) == SIGBUS ? ", as happens when the disk is full" : "");
    else
        return WEXITSTATUS(status);
    return -1;
}

int process_run(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, Bytes *printed) {
    int log = printed ? memory_file("log", (Bytes){0}) : -1;
    int status = wait_for(diag, start(arena, diag, scratch, command, (Streams){{-1, log, log}}), command->items[0]);
    if (printed) {
        *printed = file_read_log(arena, log);
        close(log);
    }
    return status;
}

Bytes without_crash_dump(Bytes printed) {
    static const char heading[] = "PLEASE submit a bug report";
    const char *dump = memmem(printed.data, printed.size, heading, strlen(heading));
    return (Bytes){printed.data, dump ? (size_t)(dump - printed.data) : printed.size};
}

/* Closes the file. */
static void pass_on_messages(Arena *arena, Diag *diag, int file) {
    Bytes printed = file_read_log(arena, file);
    if (diag->stream)
        fwrite(printed.data, 1, without_crash_dump(printed).size, diag->stream);
    close(file);
}

/* Through a pipe, which no limit on files applies to. */
int process_run_llvm(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return process_run(arena, diag, scratch, command, NULL);
    pid_t child = start(arena, diag, scratch, command, (Streams){{-1, -1, ends[1]}});
    close(ends[1]);
    pass_on_messages(arena, diag, ends[0]);
    return wait_for(diag, child, command->items[0]);
}

/* Its messages go to a file, so that they cannot hold it up. */
Filter filter_start(Arena *arena, Diag *diag, const StringVec *command) {
    int input[] = {-1, -1}, output[] = {-1, -1}, errors = memory_file("errors", (Bytes){0});
    pid_t child = -1;
    if (errors >= 0 && pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0)
        child = start(arena, diag, NULL, command, (Streams){{input[0], output[1], errors}});
    else
        diag_error(diag, NO_LOC, "cannot run '%s': %m", command->items[0]);
    close(input[0]);
    close(output[1]);
    return (Filter){command->items[0], child, input[1], output[0], errors};
}

bool filter_finish(Arena *arena, Diag *diag, const Filter *filter, Bytes input, Bytes *output) {
    /* If it has ended early, its status says why. */
    sighandler_t handler = signal(SIGPIPE, SIG_IGN);
    file_write_rest(filter->input, input);
    signal(SIGPIPE, handler);
    close(filter->input);
    bool is_read = filter->child > 0 && file_read_rest(arena, filter->output, output);
    if (filter->child > 0 && !is_read)
        diag_error(diag, NO_LOC, "cannot read the output of '%s': %m", filter->name);
    close(filter->output);
    bool succeeded = wait_for(diag, filter->child, filter->name) == 0;
    pass_on_messages(arena, diag, filter->errors);
    return is_read && succeeded;
}

static void exit_if_out_of_memory(int signal) {
    static const char message[] = "error: the input needs more memory than this process may have\n";
    if (errno != ENOMEM) {
        raise(signal);
        return;
    }
    file_write_rest(STDERR_FILENO, (Bytes){message, sizeof message - 1});
    _exit(EXIT_BAD_INPUT);
}

/* Unlike SIG_IGN, it does not pass to the programs that this one starts. */
static void do_nothing(int signal) {
    (void)signal;
}

void process_fail_at_limits(void) {
    sigaction(SIGXFSZ, &(struct sigaction){.sa_handler = do_nothing}, NULL);
    sigaction(SIGABRT, &(struct sigaction){.sa_handler = exit_if_out_of_memory, .sa_flags = SA_RESETHAND}, NULL);
}

const char *process_find(Arena *arena, const char *name) {
    const char *search = getenv("PATH");
    StringVec folders = text_split(arena, search ? search : "", ":");
    vec_each(folder, &folders) {
        const char *path = arena_printf(arena, "%s/%s", *folder, name);
        if (access(path, X_OK) == 0 && !file_is_same(path, RUNNING_PROGRAM))
            return path;
    }
    return NULL;
}

const char *process_prefix(Arena *arena, unsigned depth) {
    char resolved[PATH_MAX];
    char *path = realpath(RUNNING_PROGRAM, resolved);
    if (!path)
        return OCELOT_INSTALL_PREFIX;
    for (unsigned i = 0; i <= depth; i++)
        path = dirname(path);
    return arena_strdup(arena, path);
}

bool check_loadable_prefix(Diag *diag, const char *prefix) {
    static const char *const marks[] = {":", "$ORIGIN", "$LIB", "$PLATFORM", "${ORIGIN}", "${LIB}", "${PLATFORM}"};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (strstr(prefix, marks[i]))
            return diag_failure(diag, "the loader cannot take a path with '%s', so Ocelot must be moved out of '%s'",
                                marks[i], prefix);
    }
    return true;
}

const char *llvm_tool(Arena *arena, const char *name) {
    return arena_printf(arena, "%s/%s", OCELOT_LLVM_BINDIR, name);
}
