
#include "common/settings/settings.h"
#include "common/support/text.h"
#include "tools/ocelot/run/run.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void request_tool(const char *name, json_t *options) {
    const char *earlier = getenv(TOOLS_VARIABLE);
    json_t *request = earlier ? json_loads(earlier, 0, NULL) : NULL;
    request = request ? request : json_object();
    json_object_set_new(request, name, options);
    char *text = json_dumps(request, JSON_COMPACT);
    setenv(TOOLS_VARIABLE, text, true);
    free(text);
    json_decref(request);
}

/* The tools report even if the program is told to end. A terminal's signals reach the program by themselves. */
static int wait_for(pid_t child, const sigset_t *signals) {
    int status = 0;
    for (siginfo_t info; waitpid(child, &status, WNOHANG) == 0;)
        if (sigwaitinfo(signals, &info) > 0 && info.si_signo != SIGCHLD && info.si_code != SI_KERNEL)
            kill(child, info.si_signo);
    return status;
}

/* The pipe closes with nothing in it if the program starts. */
static int run_child(Arena *arena, Diag *diag, const char *prefix, char **command, bool *has_started) {
    static const int awaited[] = {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    sigset_t signals, old;
    sigemptyset(&signals);
    for (size_t i = 0; i < COUNT_OF(awaited); i++)
        sigaddset(&signals, awaited[i]);
    signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &old);
    int failure[2], status = 0;
    pid_t child = pipe2(failure, O_CLOEXEC) == 0 ? fork() : -1;
    if (child < 0) {
        diag_error(diag, NO_LOC, "cannot start a process: %m");
        return EXIT_BAD_INPUT;
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        sigprocmask(SIG_SETMASK, &old, NULL);
        status = run_on_ocelot(arena, diag, prefix, command);
        file_write_rest(failure[1], text_bytes("!"));
        _exit(status);
    }
    close(failure[1]);
    *has_started = read(failure[0], &(char){0}, 1) == 0;
    close(failure[0]);
    status = wait_for(child, &signals);
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    diag_warning(diag, NO_LOC, "'%s' was ended by a signal: %s", command[0], strsignal(WTERMSIG(status)));
    return SIGNAL_STATUS_BASE + WTERMSIG(status);
}

static json_t *read_spool(Arena *arena, Diag *diag, const char *path) {
    json_t *records = json_array();
    Bytes text;
    StringVec lines = file_read(arena, diag, path, &text) ? text_split(arena, text.data, "\n") : (StringVec){0};
    vec_each(line, &lines)
        if (json_array_append_new(records, json_loads(*line, JSON_ALLOW_NUL, NULL)) != 0)
            diag_error(diag, NO_LOC, "a record of the program's is damaged; is the temporary folder full?");
    return records;
}

int supervise(Arena *arena, Diag *diag, const char *prefix, char **command, json_t **records) {
    Scratch scratch = {0};
    char spool[PATH_MAX];
    const char *made = scratch_write(arena, diag, &scratch, "spool", (Bytes){0});
    bool has_started = false;
    int status = EXIT_BAD_INPUT;
    if (made && realpath(made, spool)) {
        request_tool("spool", json_path(spool));
        status = run_child(arena, diag, prefix, command, &has_started);
    }
    *records = has_started ? read_spool(arena, diag, spool) : NULL;
    scratch_remove(&scratch);
    return status;
}
