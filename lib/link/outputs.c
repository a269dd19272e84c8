#include "link/outputs.h"

#include "common/support/text.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/inotify.h>
#include <sys/pidfd.h>
#include <unistd.h>

/* Those in the scratch folder are about to vanish, and the output would never be up to date. */
static StringVec lasting_inputs(Arena *arena, const Scratch *scratch, const char *rules) {
    StringVec all = dependencies_read(arena, rules), lasting = {0};
    vec_each(input, &all)
        if (!file_is_same(*input, arena_printf(arena, "%s/%s", scratch->folder, basename(*input))))
            vec_push(arena, &lasting, *input);
    return lasting;
}

/* The map is written even if the link fails, since it may show why. */
static bool run_linker(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *given, const LinkOutputs *outputs,
                       const char *program) {
    const char *rules_path = scratch_path(arena, diag, scratch, "dependencies");
    if (!rules_path)
        return false;
    const char *map_path = scratch_path(arena, diag, scratch, "map");
    StringVec command = {0};
    strings_append(arena, &command, given);
    strings_push(arena, &command, arena_printf(arena, "--output=%s", program),
                 arena_printf(arena, "--dependency-file=%s", rules_path));
    if (outputs->map)
        strings_printf(arena, &command, "--Map=%s", map_path);
    bool is_linked = process_run_llvm(arena, diag, scratch, &command) == 0;

    /* Asked only for its version, the linker writes nothing. */
    Bytes rules, map;
    if (!file_try_read(arena, rules_path, &rules))
        return is_linked;
    StringVec inputs = lasting_inputs(arena, scratch, rules.data);
    rules = dependencies_text(arena, outputs->program, &inputs);
    strings_append(arena, &inputs, &outputs->other_inputs);
    if (!file_check_outputs(diag, &STRINGS(outputs->program, outputs->map, outputs->dependencies), &inputs))
        return false;
    Vec(OutputFile) files = {0};
    if (outputs->map && file_try_read(arena, map_path, &map))
        vec_push(arena, &files, (OutputFile){outputs->map, map});
    if (outputs->dependencies && is_linked)
        vec_push(arena, &files, (OutputFile){outputs->dependencies, rules});
    return file_write_all(arena, diag, files.items, files.count) && is_linked;
}

static bool link_to_stream(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command,
                           const LinkOutputs *outputs) {
    const char *path = scratch_path(arena, diag, scratch, "program");
    OutputFile file = {.path = outputs->program};
    return path && run_linker(arena, diag, scratch, command, outputs, path) &&
           (!file_try_read(arena, path, &file.contents) || file_write_all(arena, diag, &file, 1));
}

bool link_to_outputs(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, const LinkOutputs *outputs) {
    Draft draft = file_plan_draft(arena, outputs->program);
    if (!draft.path)
        return link_to_stream(arena, diag, scratch, command, outputs);
    /* The name of lld's own draft starts with this one's. */
    const char *name = basename(draft.path);
    Janitor janitor = {arena_printf(arena, "%.*s.", (int)(name - draft.path), draft.path), name,
                       .waits_for_children = true};
    if (access(janitor.folder, W_OK) != 0)
        return diag_failure(diag, "cannot write '%s': %m", outputs->program);
    janitor_start(&janitor);
    bool done = run_linker(arena, diag, scratch, command, outputs,
                           arena_printf(arena, "%s/%s", folder_alias(arena, janitor.folder, NULL), name));
    if (done && access(draft.path, F_OK) == 0 && rename(draft.path, draft.final_path) != 0)
        done = diag_failure(diag, "cannot write '%s': %m", outputs->program);
    janitor_finish(&janitor);
    return done;
}

static bool is_clang(Arena *arena, pid_t process) {
    char path[PATH_MAX];
    return realpath(arena_printf(arena, "/proc/%d/exe", process), path) && text_matches(basename(path), "*clang*");
}

/* A child holds a second name of the file, and waits until the first is deleted or clang has ended. */
void keep_from_clang(Arena *arena, const char *program) {
    Draft spare = file_plan_draft(arena, program);
    pid_t parent = getppid();
    if (!spare.path || !is_clang(arena, parent) || link(program, spare.path) != 0)
        return;
    struct pollfd events[] = {{inotify_init1(IN_CLOEXEC), .events = POLLIN}, {pidfd_open(parent, 0), .events = POLLIN}};
    inotify_add_watch(events[0].fd, spare.path, IN_ATTRIB | IN_DONT_FOLLOW);
    pid_t child = events[1].fd < 0 ? -1 : fork();
    if (child == 0) {
        setpgid(0, 0);
        TEMP_FAILURE_RETRY(poll(events, COUNT_OF(events), -1));
        if (access(program, F_OK) == 0 || rename(spare.path, program) != 0)
            unlink(spare.path);
        _exit(EXIT_DONE);
    }
    if (child < 0)
        unlink(spare.path);
}
