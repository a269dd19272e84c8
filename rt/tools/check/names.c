/* The patterns that choose kernels and suppress findings. */
#include "tools/check/checker.h"

#include <fnmatch.h>
#include <string.h>

static bool matches(const char *pattern, const char *text) {
    return strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0;
}

/* Also tries what follows each separator. */
static bool matches_tail(const char *pattern, const char *text, const char *separator) {
    while (text && !matches(pattern, text)) {
        text = strstr(text, separator);
        text = text ? text + strlen(separator) : NULL;
    }
    return text;
}

/* "void fft::pass<4>(float*)" gives "fft::pass". */
static const char *bare_name(Arena *arena, const char *name) {
    char *bare = arena_strdup(arena, name), *end = bare;
    for (int depth = 0; *name; name++) {
        depth += *name == '<' || *name == '(';
        if (!depth && *name == ' ')
            end = bare;
        else if (!depth)
            *end++ = *name;
        depth -= *name == '>' || *name == ')';
    }
    *end = '\0';
    return bare;
}

static bool matches_function(Arena *arena, const char *pattern, const char *name) {
    return matches(pattern, name) || matches_tail(pattern, bare_name(arena, name), "::");
}

static bool matches_kernel(Arena *arena, const char *pattern, const OcelotTraceKernel *kernel) {
    return matches(pattern, kernel->symbol) || matches_function(arena, pattern, kernel->name);
}

static bool any_matches(const json_t *patterns, const OcelotTraceKernel *kernel) {
    Arena arena = {0};
    bool is_found = false;
    for (size_t i = 0; i < json_array_size(patterns); i++)
        is_found |= matches_kernel(&arena, json_string_value(json_array_get(patterns, i)), kernel);
    arena_free(&arena);
    return is_found;
}

bool kernel_is_chosen(const OcelotTraceKernel *kernel) {
    return (!json_array_size(check_options.kernels) || any_matches(check_options.kernels, kernel)) &&
           !any_matches(check_options.skipped_kernels, kernel);
}

static bool matches_line(Arena *arena, const char *pattern, const char *file, uint32_t line) {
    return matches_tail(pattern, file, "/") || matches_tail(pattern, arena_printf(arena, "%s:%u", file, line), "/");
}

static bool matches_instruction(Arena *arena, const char *pattern, const TracedInstruction *instruction) {
    return instruction && (matches_function(arena, pattern, instruction->info.function) ||
                           matches_line(arena, pattern, instruction->info.file, instruction->info.line));
}

bool is_suppressed(Arena *arena, const Sighting *sighting, const char *file, uint32_t line) {
    const Party *party = &sighting->party;
    for (size_t i = 0; i < json_array_size(check_options.suppressions); i++) {
        const json_t *rule = json_array_get(check_options.suppressions, i);
        const char *pattern = json_text_at(rule, "pattern");
        if (!(json_integer_at(rule, "kinds") >> sighting->kind & 1))
            continue;
        const char *function = party->host ? host_place(arena, party->host).function : NULL;
        if (matches_line(arena, pattern, file, line) || matches_instruction(arena, pattern, party->instruction) ||
            matches_instruction(arena, pattern, sighting->other) ||
            (party->kernel && matches_kernel(arena, pattern, party->kernel)) ||
            (function && matches_function(arena, pattern, function)))
            return true;
    }
    return false;
}
