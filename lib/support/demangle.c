#include "support/demangle.h"

#include "support/text.h"

#include <stdlib.h>
#include <string.h>

/* From the C++ ABI, whose header is not C. */
char *__cxa_demangle(const char *name, char *buffer, size_t *size, int *status);

/* Under -rdc, nvcc writes "__nv_static_N_ID_" before a static's name, where N is the length of its file's ID. */
static const char *without_file_id(const char *name) {
    char *rest = (char *)text_after(name, "__nv_static_");
    size_t length = rest ? strtoul(rest, &rest, 10) : 0;
    return length && length < strlen(rest) && strlen(rest) - length > strlen("__") ? rest + length + strlen("__")
                                                                                   : name;
}

const char *demangle(Arena *arena, const char *name) {
    name = without_file_id(name);
    char *text = text_after(name, "_Z") ? __cxa_demangle(name, NULL, NULL, NULL) : NULL;
    if (!text)
        return name;
    /* Only a template's name spells out its result, and a kernel's is always void. */
    const char *rest = text_after(text, "void ");
    const char *copy = arena_strdup(arena, rest ? rest : text);
    free(text);
    return copy;
}

const char *bare_name(Arena *arena, const char *name) {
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
