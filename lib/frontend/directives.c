/* Directives that describe the whole module, and debugging information. */
#include "common/support/text.h"
#include "frontend/frontend.h"
#include "frontend/parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

enum { OLDEST_VERSION = 14, NEWEST_MAJOR_VERSION = 9, OLDEST_SM = 10, NEWEST_SM = 999, OCTAL_DIGITS = 3 };

void set_version(Parser *p, Loc loc, const char *text) {
    bool is_well_formed = strlen(text) == 3 && isdigit(text[0]) && text[1] == '.' && isdigit(text[2]);
    p->module->version = is_well_formed ? (unsigned)((text[0] - '0') * 10 + text[2] - '0') : 0;
    if (p->module->version < OLDEST_VERSION)
        parse_error(p, loc, "PTX version %s is not supported; versions from 1.4 to %d.x are", text,
                    NEWEST_MAJOR_VERSION);
}

bool ptx_is_too_new(const char *text) {
    const char *directive = strstr(text, ".version");
    return directive && strtol(directive + strlen(".version"), NULL, 10) > NEWEST_MAJOR_VERSION;
}

/* Returns 0 unless the name is like `sm_90a`. */
static unsigned architecture_number(const char *name) {
    const char *digits = strchr(name, '_');
    if (!digits || (strncmp(name, "sm_", strlen("sm_")) != 0 && strncmp(name, "compute_", strlen("compute_")) != 0))
        return 0;
    char *suffix;
    unsigned long number = strtoul(digits + 1, &suffix, 10);
    bool is_valid = number >= OLDEST_SM && number <= NEWEST_SM && (!*suffix || ptx_word_index("a|f", suffix) >= 0);
    return is_valid ? (unsigned)number : 0;
}

void add_target(Parser *p, Loc loc, const char *name) {
    unsigned sm = architecture_number(name);
    if (sm > p->module->sm)
        p->module->sm = sm;
    if (strcmp(name, "map_f64_to_f32") == 0) {
        p->module->maps_f64_to_f32 = true;
    } else if (!sm && ptx_word_index("debug|texmode_unified|texmode_independent", name) < 0) {
        parse_error(p, loc, "unknown target '%s'", name);
        p->module->sm = NEWEST_SM;
    }
}

void finish_header(Parser *p, Loc loc) {
    if (!p->module->sm)
        parse_error(p, loc, "'.target' needs an architecture, such as 'sm_75'");
}

void set_address_size(Parser *p, PtxOperand *size) {
    if (p->has_address_size)
        parse_error(p, size->loc, "'.address_size' is given twice");
    else if (size->value == 32)
        parse_error(p, size->loc, "32-bit addresses are not supported; compile with -m64");
    else if (size->value != 64)
        parse_error(p, size->loc, "the address size must be 32 or 64");
    p->has_address_size = true;
}

static const char *unescape(Arena *arena, const char *text) {
    static const char letters[] = "\\\"bfnrt", meanings[] = "\\\"\b\f\n\r\t";
    char *plain = arena_strdup(arena, text), *end = plain;
    while (*text) {
        const char *letter = text[0] == '\\' && text[1] ? strchr(letters, text[1]) : NULL;
        if (letter) {
            *end++ = meanings[letter - letters];
            text += 2;
        } else if (text[0] == '\\' && strspn(text + 1, "0123") && strspn(text + 1, "01234567") >= OCTAL_DIGITS) {
            *end++ = (char)strtoul(arena_copy(arena, text + 1, OCTAL_DIGITS), NULL, 8);
            text += 1 + OCTAL_DIGITS;
        } else {
            *end++ = *text++;
        }
    }
    *end = '\0';
    return plain;
}

/* LLVM escapes a name as C does. Older compilers wrote Windows' paths as they are. */
void add_file(Parser *p, PtxOperand *index, const char *directory, const char *name) {
    if (directory && directory[0] && name[0] != '/')
        name = arena_printf(p->arena, "%s/%s", directory, name);
    if (!text_matches(name, "[A-Za-z]:\\\\[!\\\\]*"))
        name = unescape(p->arena, name);
    PtxFile file = {bounded_integer(p, index, 0, UINT32_MAX, "a file number"), name};
    vec_push(p->arena, &p->module->files, file);
}

PtxPosition read_position(Parser *p, PtxOperand *file, PtxOperand *line, PtxOperand *column) {
    return (PtxPosition){
        .file = (uint32_t)bounded_integer(p, file, 0, UINT32_MAX, "a file number"),
        .line = (uint32_t)bounded_integer(p, line, 0, UINT32_MAX, "a line"),
        .column = (uint32_t)bounded_integer(p, column, 0, UINT32_MAX, "a column"),
        .is_known = true,
    };
}

static const char *name_position(const Parser *p, const PtxPosition *position) {
    return arena_printf(p->arena, "%u %u %u", position->file, position->line, position->column);
}

void set_position(Parser *p, PtxPosition position) {
    p->position = position;
    string_map_put(p->arena, &p->positions, name_position(p, &position), arena_clone(p->arena, PtxPosition, &position));
}

void set_inlined_position(Parser *p, PtxPosition position, PtxSectionValue function_name, PtxPosition call) {
    position.inlined_at =
        string_map_get(&p->positions, name_position(p, &call)) ?: arena_clone(p->arena, PtxPosition, &call);
    position.function_name = arena_clone(p->arena, PtxSectionValue, &function_name);
    set_position(p, position);
}

void begin_section(Parser *p, const char *name) {
    p->section = string_map_get(&p->module->sections, name) ?: arena_new(p->arena, PtxSection);
    string_map_put(p->arena, &p->module->sections, name, p->section);
}

void add_section_label(Parser *p, const char *name) {
    string_map_put(p->arena, &p->section->labels, name, (void *)(p->section->bytes.count + 1));
}

void add_section_value(Parser *p, PtxSectionValue value) {
    if (value.symbol)
        map_put(p->arena, &p->section->symbols, (void *)(p->section->bytes.count + 1), (void *)value.symbol);
    for (unsigned i = 0; i < p->value_bytes; i++, value.number >>= 8)
        vec_push(p->arena, &p->section->bytes, (char)value.number);
}

void end_section(Parser *p) {
    vec_push(p->arena, &p->section->bytes, '\0');
    p->section->bytes.count--;
}

void expect_word(Parser *p, Loc loc, const char *word, const char *expected) {
    if (strcmp(word, expected) != 0)
        parse_error(p, loc, "expected '%s'", expected);
}
