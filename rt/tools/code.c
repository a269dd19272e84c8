#include "tools/code.h"

#include "common/support/demangle.h"
#include "common/support/text.h"
#include "common/system/file.h"
#include "tools/session.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>
#include <sys/stat.h>

static Arena arena;
static StringMap source_files; /* To their lines. */

static StringVec find_lines(Bytes text) {
    StringVec lines = {0};
    for (const char *line = text.data, *end = line + text.size; line && line < end;) {
        vec_push(&arena, &lines, line);
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        line = newline ? newline + 1 : NULL;
    }
    return lines;
}

static Bytes line_of(const StringVec *lines, uint32_t line) {
    const char *start = line && line <= lines->count ? lines->items[line - 1] : NULL;
    return (Bytes){start, start ? strcspn(start, "\r\n") : 0};
}

Bytes ptx_line(const TracedUnit *unit, uint32_t line) {
    return line_of(&unit->lines, line);
}

/* The PTX may name anything, such as a pipe. */
Bytes source_line(const char *path, uint32_t line) {
    StringVec *lines = string_map_get(&source_files, path);
    if (!lines) {
        lines = arena_new(&arena, StringVec);
        struct stat status;
        Bytes text;
        if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && file_try_read(&arena, path, &text))
            *lines = find_lines(text);
        string_map_put(&arena, &source_files, arena_strdup(&arena, path), lines);
    }
    return line_of(lines, line);
}

/* The runtime has just compiled the same text, so neither step fails. */
static void read_unit(TracedUnit *unit, const ContainerUnit *packed) {
    unit->source.name = arena_strdup(&arena, packed->name);
    container_unpack_ptx(&arena, packed->packed_ptx, &unit->source.text);
    unit->ptx = ptx_parse(&arena, &(Diag){0}, &unit->source);
    unit->lines = find_lines(unit->source.text);
    unit->functions = arena_array(&arena, TracedFunction *, unit->ptx->symbols.count);
}

const TracedModule *code_of_module(Module *module) {
    if (module->traced)
        return module->traced;
    size_t count = module->container.units.count;
    TracedModule *traced = arena_new(&arena, TracedModule);
    *traced = (TracedModule){arena_array(&arena, TracedUnit, count), count};
    for (size_t i = 0; i < count; i++)
        read_unit(&traced->units[i], &module->container.units.items[i]);
    return module->traced = traced;
}

const char *position_file(const TracedUnit *unit, const PtxPosition *position) {
    if (position->is_known && position->line)
        vec_each(file, &unit->ptx->files)
            if (file->index == position->file)
                return file->name;
    return NULL;
}

static void place_in_source(TracedInstruction *instruction, const TracedUnit *unit) {
    OcelotTraceInstruction *info = &instruction->info;
    bool is_placed = false;
    for (const PtxPosition *position = instruction->position; position; position = position->inlined_at) {
        const char *file = position_file(unit, position);
        if (!file)
            continue;
        bool is_in_toolkit = is_toolkit_file(file);
        if (!is_in_toolkit || !is_placed) {
            info->file = file;
            info->line = position->line;
        }
        if (!is_in_toolkit)
            return;
        is_placed = true;
    }
    /* With -G, the compiler's own functions are the ones that have no lines. */
    instruction->is_in_toolkit = is_placed || unit->ptx->files.count;
}

/* From its guard to its semicolon, with single spaces. */
static const char *instruction_text(const TracedUnit *unit, const PtxStatement *statement) {
    const char *from = ptx_line(unit, statement->loc.line).data;
    assert(from);
    from += statement->loc.column - 1;
    while (statement->guard && *from != '@' && from > unit->source.text.data)
        from--;
    size_t size = strcspn(from, ";"), length = 0;
    char *text = arena_array(&arena, char, size + 1);
    for (size_t i = 0; i < size; i++)
        if (!isspace((unsigned char)from[i]))
            text[length++] = from[i];
        else if (i + 1 < size && !isspace((unsigned char)from[i + 1]))
            text[length++] = ' ';
    return text;
}

static bool names_line(const TracedUnit *unit, const PtxPosition *position) {
    return position && (position_file(unit, position) || names_line(unit, position->inlined_at));
}

/* Line 0 marks what the compiler has made up. That counts for the next line before a label, or else for the last. */
static void choose_positions(TracedFunction *function) {
    const PtxStatement *body = function->ptx->body.items;
    const PtxPosition *next = NULL, *last = NULL;
    for (size_t i = function->ptx->body.count; i-- > 0;) {
        next = body[i].label ? NULL : names_line(function->unit, &body[i].position) ? &body[i].position : next;
        function->instructions[i].position = next;
    }
    for (size_t i = 0; i < function->ptx->body.count; i++) {
        last = function->instructions[i].position ?: last;
        function->instructions[i].position = last ?: &body[i].position;
    }
}

static void describe_instruction(TracedFunction *function, const PtxStatement *statement) {
    const TracedUnit *unit = function->unit;
    TracedInstruction *instruction = &function->instructions[statement - function->ptx->body.items];
    *instruction = (TracedInstruction){
        .info = {statement->mnemonic->text, instruction_text(unit, statement), function->name, unit->source.name,
                 statement->loc.line, statement->loc.line},
        .statement = statement,
        .function = function,
        .position = instruction->position,
        .is_fence = has_opcode(statement, "fence|membar"),
        .is_empty_loop = is_empty_loop(function->ptx, statement),
    };
    place_in_source(instruction, unit);
    function->has_alloca |= has_opcode(statement, "alloca");
}

TracedFunction *code_of_function(const TracedUnit *unit, size_t symbol) {
    if (unit->functions[symbol])
        return unit->functions[symbol];
    const PtxFunction *ptx = unit->ptx->symbols.items[symbol]->function;
    TracedFunction *function = unit->functions[symbol] = arena_new(&arena, TracedFunction);
    *function = (TracedFunction){
        .name = demangle(&arena, ptx->symbol->name),
        .ptx = ptx,
        .unit = unit,
        .symbols = probed_symbols(&arena, ptx, session.probes),
        .instructions = arena_array(&arena, TracedInstruction, ptx->body.count),
    };
    choose_positions(function);
    vec_each(statement, &ptx->body)
        if (statement->mnemonic)
            describe_instruction(function, statement);
        else if (statement->label)
            map_put(&arena, &function->labels, statement->label, statement);
    return function;
}
