#include "common/system/file.h"

#include "common/support/text.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

static void sweep(const Janitor *janitor) {
    DIR *folder = opendir(janitor->folder);
    if (!folder)
        return;
    int descriptor = dirfd(folder);
    for (const struct dirent *entry; descriptor >= 0 && (entry = readdir(folder));)
        if (text_after(entry->d_name, janitor->prefix))
            unlinkat(descriptor, entry->d_name, 0);
    closedir(folder);
    if (!*janitor->prefix)
        rmdir(janitor->folder);
}

/* Nothing is ever written to the pipe: it ends when all who hold the other end are gone. */
static _Noreturn void keep_watch(const Janitor *janitor, int pipe) {
    char byte;
    dup2(pipe, STDIN_FILENO);
    closefrom(STDOUT_FILENO);
    TEMP_FAILURE_RETRY(read(STDIN_FILENO, &byte, 1));
    sweep(janitor);
    _exit(0);
}

void janitor_start(Janitor *janitor) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    janitor->child = fork();
    if (janitor->child == 0)
        keep_watch(janitor, ends[0]);
    /* Signals from a terminal or a build system go to the whole group. */
    if (janitor->child > 0)
        setpgid(janitor->child, janitor->child);
    close(ends[0]);
    janitor->lifeline = ends[1];
    if (janitor->waits_for_children)
        fcntl(janitor->lifeline, F_SETFD, 0);
}

void janitor_finish(Janitor *janitor) {
    sweep(janitor);
    if (janitor->child > 0 && kill(janitor->child, SIGKILL) == 0)
        TEMP_FAILURE_RETRY(waitpid(janitor->child, NULL, 0));
    if (janitor->child)
        close(janitor->lifeline);
    *janitor = (Janitor){0};
}
