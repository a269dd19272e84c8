#include "driver/driver.h"

#include "common/support/demangle.h"
#include "common/support/map.h"
#include "common/support/text.h"

#include <ctype.h>
#include <string.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* A kernel gets the first of these names that no other kernel has. */
typedef enum Naming { NAME_PLAIN, NAME_WITH_TYPES, NAME_NUMBERED, NAMING_COUNT } Naming;

typedef struct Launcher {
    const KernelInfo *kernel;
    const char *signature; /* Demangled. */
    StringVec types;       /* Of the parameters in C++, if the name tells them. */
    const char *names[NAMING_COUNT];
} Launcher;

/* The types that C shares with C++, by their sizes, as the demangler spells them. */
static const char *const shared_types[] = {
    [0] = "|void|",
    [1] = "|bool|char|signed char|unsigned char|",
    [2] = "|short|unsigned short|",
    [4] = "|int|unsigned int|float|",
    [8] = "|long|unsigned long|long long|unsigned long long|double|",
};

const char *exported_symbol(Arena *arena, const Unit *unit) {
    Bytes text = unit->source.text;
    char *visible = arena_alloc(arena, text.size, 1), *end = visible;
    for (size_t i = 0; i < text.size; i++)
        if (isgraph((unsigned char)text.data[i]))
            *end++ = text.data[i];
    unsigned long long hash = XXH3_64bits(visible, (size_t)(end - visible));
    return arena_printf(arena, EXPORTED_MODULE_PREFIX "%016llx", hash);
}

/* Joins the words of the text with underscores. A star is the word "ptr". */
static const char *identifier(Arena *arena, const char *text) {
    char *result = arena_alloc(arena, sizeof "_ptr" * strlen(text) + 1, 1), *end = result;
    for (bool apart = false; *text; text++) {
        bool in_word = isalnum((unsigned char)*text) || *text == '_';
        if (*text == '*')
            end = stpcpy(end, "_ptr");
        if (in_word && apart && end != result)
            *end++ = '_';
        if (in_word)
            *end++ = *text;
        apart = !in_word;
    }
    return result;
}

/* Takes the parameter list off the end of a signature, and returns the name before it. */
static const char *split_signature(Arena *arena, const char *signature, StringVec *types) {
    if (!text_ends_with(signature, ")"))
        return signature;
    char *text = arena_strdup(arena, signature), *end = text + strlen(text) - 1;
    StringVec reversed = {0};
    *end = '\0';
    for (int depth = 0; depth >= 0 && end-- != text;) {
        depth += (*end == ')' || *end == '>') - (*end == '(' || *end == '<');
        if (depth < 0 || (depth == 0 && *end == ',')) {
            vec_push(arena, &reversed, end + 1 + (end[1] == ' '));
            *end = '\0';
        }
    }
    while (reversed.count)
        vec_push(arena, types, vec_pop(&reversed));
    return text;
}

static Launcher plan_launcher(Arena *arena, const KernelInfo *kernel, size_t index) {
    Launcher launcher = {.kernel = kernel, .signature = demangle(arena, kernel->name)};
    const char *name = split_signature(arena, launcher.signature, &launcher.types);
    const char *local_name = text_after(name, "(anonymous namespace)::");
    name = identifier(arena, local_name ? local_name : name);
    const char *types = identifier(arena, text_join(arena, &launcher.types, " "));
    launcher.names[NAME_PLAIN] = name;
    launcher.names[NAME_WITH_TYPES] = *types ? arena_printf(arena, "%s_%s", name, types) : name;
    launcher.names[NAME_NUMBERED] = arena_printf(arena, "%zu_%s", index, name);
    return launcher;
}

/* `owners` maps a name to the one launcher that might take it, or to the map itself if several might. */
static void claim_names(Arena *arena, StringMap *owners, Launcher *launcher) {
    for (Naming naming = NAME_PLAIN; naming < NAME_NUMBERED; naming++) {
        const void *owner = string_map_get(owners, launcher->names[naming]);
        string_map_put(arena, owners, launcher->names[naming], owner && owner != launcher ? (void *)owners : launcher);
    }
}

static const char *choose_name(const StringMap *owners, const Launcher *launcher) {
    Naming naming = NAME_PLAIN;
    while (naming < NAME_NUMBERED && string_map_get(owners, launcher->names[naming]) != launcher)
        naming++;
    return launcher->names[naming];
}

static bool is_shared_type(Arena *arena, const char *type, uint32_t *size) {
    for (*size = 0; *size < COUNT_OF(shared_types); ++*size)
        if (strstr(shared_types[*size] ?: "", arena_printf(arena, "|%s|", type)))
            return true;
    return false;
}

/* The C type for a C++ one, or NULL if C has none. A pointer to a type that C lacks is a void pointer. */
static const char *type_from_source(Arena *arena, const char *type, const ParamInfo *param) {
    uint32_t size;
    if (is_shared_type(arena, type, &size))
        return size == param->size ? arena_printf(arena, "%s ", type) : NULL;
    if (param->size != sizeof(void *) || !(text_ends_with(type, "*") || text_ends_with(type, "&")))
        return NULL;
    char *pointee = arena_copy(arena, type, strlen(type) - 1);
    bool is_const = text_ends_with(pointee, " const");
    if (is_const)
        pointee[strlen(pointee) - strlen(" const")] = '\0';
    return arena_printf(arena, "%s%s *", is_const ? "const " : "",
                        is_shared_type(arena, pointee, &size) ? pointee : "void");
}

static bool is_passed_by_address(const ParamInfo *param) {
    return param->kind == PARAM_AGGREGATE || param->size > sizeof(uint64_t);
}

static const char *type_from_ptx(Arena *arena, const ParamInfo *param) {
    if (is_passed_by_address(param) || (param->kind == PARAM_POINTER && param->size == sizeof(void *)))
        return "const void *";
    if (param->kind == PARAM_FLOAT && param->size >= sizeof(float))
        return param->size == sizeof(float) ? "float " : "double ";
    return arena_printf(arena, "%sint%u_t ", param->kind == PARAM_SIGNED ? "" : "u", 8 * param->size);
}

static const char *param_type(Arena *arena, const Launcher *launcher, size_t index) {
    const ParamInfo *param = &launcher->kernel->params.items[index];
    const char *type = NULL;
    if (launcher->types.count == launcher->kernel->params.count && !is_passed_by_address(param))
        type = type_from_source(arena, launcher->types.items[index], param);
    return type ? type : type_from_ptx(arena, param);
}

/* A name must not end the comment, or seem to start another. */
static const char *comment_text(Arena *arena, const char *name) {
    char *text = arena_strdup(arena, name);
    for (char *at = text; *at; at++)
        if (iscntrl((unsigned char)*at) || (*at == '/' && (at[1] == '*' || (at > text && at[-1] == '*'))))
            *at = '?';
    return text;
}

static void write_launcher(Arena *arena, StringVec *lines, const Launcher *launcher, const char *name,
                           const char *symbol) {
    StringVec params = STRINGS("OcelotLaunch launch"), addresses = {0};
    strings_printf(arena, lines, "/* %s */", comment_text(arena, launcher->signature));
    for (size_t i = 0; i < launcher->kernel->params.count; i++) {
        const ParamInfo *param = &launcher->kernel->params.items[i];
        strings_printf(arena, &params, "%sarg%zu", param_type(arena, launcher, i), i);
        strings_printf(arena, &addresses, is_passed_by_address(param) ? "arg%zu" : "&arg%zu", i);
        if (is_passed_by_address(param))
            strings_printf(arena, lines, "/* arg%zu points at the %u bytes that the kernel takes by value. */", i,
                           param->size);
    }
    strings_printf(arena, lines, "static inline OcelotStatus launch_%s(%s) {", name, text_join(arena, &params, ", "));
    if (addresses.count)
        strings_printf(arena, lines, "    const void *arguments[] = {%s};", text_join(arena, &addresses, ", "));
    strings_printf(arena, lines, "    return ocelot_launch(%s, \"%s\", launch, %s);", symbol, launcher->kernel->name,
                   addresses.count ? "(void *const *)arguments" : "NULL");
    strings_printf(arena, lines, "}\n");
}

static void write_launchers(Arena *arena, StringVec *lines, const Module *module) {
    size_t count = module->catalog.kernels.count;
    Launcher *launchers = arena_array(arena, Launcher, count);
    StringMap owners = {0};
    for (size_t i = 0; i < count; i++) {
        launchers[i] = plan_launcher(arena, &module->catalog.kernels.items[i], i);
        claim_names(arena, &owners, &launchers[i]);
    }
    for (size_t i = 0; i < count; i++)
        write_launcher(arena, lines, &launchers[i], choose_name(&owners, &launchers[i]), module->symbol);
}

static const char *module_function(Arena *arena, const char *path) {
    const char *file = basename(path), *stem = identifier(arena, arena_copy(arena, file, strcspn(file, ".")));
    return arena_printf(arena, "module_%s", *stem ? stem : "kernels");
}

Bytes write_header(Arena *arena, const Module *module, const char *path, const char *prefix) {
    StringVec lines = {0};
    strings_printf(arena, &lines, "/* Launch functions for the kernels of %s. Written by ptx2obj; do not edit. */",
                   comment_text(arena, basename(module->units.items[0]->source.name)));
    strings_printf(arena, &lines, "#ifndef %1$s_H\n#define %1$s_H\n", module->symbol);
    strings_printf(arena, &lines, "#include <stdbool.h>\n#include <stdint.h>\n");
    strings_printf(arena, &lines, "#if __has_include(<ocelot/ocelot.h>)\n#include <ocelot/ocelot.h>\n#else");
    if (strpbrk(prefix, "\"\n\r") || strstr(prefix, "??"))
        strings_printf(arena, &lines, "#error \"add Ocelot's include folder to the include path\"\n#endif\n");
    else
        strings_printf(arena, &lines, "#include \"%s/include/ocelot/ocelot.h\"\n#endif\n", prefix);
    strings_printf(arena, &lines, "#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    strings_printf(arena, &lines, "extern const OcelotModule *const %s;\n", module->symbol);
    strings_printf(arena, &lines, "/* The module, for ocelot_variable() and ocelot_launch(). */");
    strings_printf(arena, &lines, "static inline const OcelotModule *%s(void) {\n    return %s;\n}\n",
                   module_function(arena, path), module->symbol);
    write_launchers(arena, &lines, module);
    strings_printf(arena, &lines, "#ifdef __cplusplus\n}\n#endif\n\n#endif\n");
    return text_bytes(text_join(arena, &lines, "\n"));
}
