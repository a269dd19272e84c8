#include "tools/call_paths.h"

static Arena arena;

static CallPath *new_path(CallPath *call, const TracedInstruction *instruction) {
    for (CallPath *outer = call; outer; outer = outer->call)
        if (outer->instruction == instruction)
            return outer;
    CallPath *path = arena_new(&arena, CallPath);
    bool is_callers = instruction->is_in_toolkit && call && !call->own->instruction->is_in_toolkit;
    *path = (CallPath){instruction, call, .own = is_callers ? call->own : path};
    return path;
}

CallPath *find_call_path(CallPath *call, TracedInstruction *instruction) {
    const void *key = (const void *)call ?: instruction;
    CallPath *path = map_get(&instruction->paths, key);
    if (!path)
        map_put(&arena, &instruction->paths, key, path = new_path(call, instruction));
    return instruction->latest_path = path;
}

static void add_lines(SourceLineVec *lines, const TracedInstruction *instruction) {
    const TracedUnit *unit = instruction->function->unit;
    size_t before = lines->count;
    for (const PtxPosition *position = instruction->position; position; position = position->inlined_at) {
        const char *file = position_file(unit, position);
        if (file && !is_toolkit_file(file))
            vec_push(&arena, lines, (SourceLine){unit, file, position->line});
    }
    if (lines->count == before)
        vec_push(&arena, lines, (SourceLine){unit, instruction->info.file, instruction->info.line});
}

const SourceLineVec *call_path_lines(CallPath *path) {
    CallPath *own = path->own;
    if (!own->lines.count)
        for (const CallPath *at = own; at; at = at->call)
            if (at == own || !at->instruction->is_in_toolkit)
                add_lines(&own->lines, at->instruction);
    return &own->lines;
}

Bytes line_near(const SourceLine *line, uint32_t number) {
    return is_ptx_line(line) ? ptx_line(line->unit, number) : source_line(line->file, number);
}
