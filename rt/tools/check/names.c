/* The patterns that choose kernels and suppress findings. */
#include "tools/check/checker.h"
#include "tools/patterns.h"

#include <string.h>

bool kernel_is_chosen(const OcelotTraceKernel *kernel) {
    return (!json_array_size(check_options.kernels) || any_matches(check_options.kernels, kernel)) &&
           !any_matches(check_options.skipped_kernels, kernel);
}

static bool matches_line(Arena *arena, const char *pattern, const char *file, uint32_t line) {
    return matches_tail(pattern, file, "/") || matches_tail(pattern, arena_printf(arena, "%s:%u", file, line), "/");
}

static bool matches_instruction(Arena *arena, const char *pattern, const TracedInstruction *instruction) {
    return matches_function(arena, pattern, instruction->info.function) ||
           matches_line(arena, pattern, instruction->info.file, instruction->info.line);
}

/* A call must be named with its line: a file's name alone would hide the bugs of all that the file calls. */
static bool matches_path(Arena *arena, const char *pattern, CallPath *path) {
    if (!path)
        return false;
    vec_each(line, call_path_lines(path))
        if (strchr(pattern, ':') && matches_line(arena, pattern, line->file, line->number))
            return true;
    return matches_instruction(arena, pattern, path->instruction) ||
           matches_instruction(arena, pattern, path->own->instruction);
}

bool is_suppressed(Arena *arena, const Sighting *sighting, const char *file, uint32_t line) {
    const Party *party = &sighting->party;
    for (size_t i = 0; i < json_array_size(check_options.suppressions); i++) {
        const json_t *rule = json_array_get(check_options.suppressions, i);
        const char *pattern = json_text_at(rule, "pattern");
        if (!(json_integer_at(rule, "kinds") >> sighting->kind & 1))
            continue;
        const char *function = party->host ? host_place(arena, party->host).function : NULL;
        if (matches_line(arena, pattern, file, line) || matches_path(arena, pattern, party->path) ||
            matches_path(arena, pattern, sighting->other) ||
            (party->kernel && matches_kernel(arena, pattern, party->kernel)) ||
            (function && matches_function(arena, pattern, function)))
            return true;
    }
    return false;
}
