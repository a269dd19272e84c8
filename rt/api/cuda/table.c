/* What calls.def gives in C: the calls that only say that they are not supported, and the list of all. On x86-64 a
 * function may ignore its arguments, so this file declares them all with none. */
#include "api/cuda/table.h"

#include "api/cudart/cudart.h"

#include <string.h>

static int refuse(const char *name, bool *reported) {
    cudart_face = FACE_DRIVER;
    runtime_lock();
    return (int)leave(unsupported(name, reported));
}

#define SECOND_NAME_plain(name) name
#define SECOND_NAME_ptds(name) name##_ptds
#define SECOND_NAME_ptsz(name) name##_ptsz

#define SAME(name, since, suffix, ...) CALL(name, since, suffix)
#define ALIAS SAME
#define CALL(name, since, suffix) int name(void), SECOND_NAME_##suffix(name)(void);
#define MISSING(name, since, suffix)                                                                                   \
    int SECOND_NAME_##suffix(name)(void);                                                                              \
    EXPORT int name(void) {                                                                                            \
        static bool reported;                                                                                          \
        return refuse(#name, &reported);                                                                               \
    }
#pragma GCC visibility push(default)
#include "api/cuda/calls.def"
#pragma GCC visibility pop
#undef CALL
#undef MISSING

static const struct Row {
    const char *name;
    int since;
    int (*functions[2])(void);
} rows[] = {
#define CALL(name, since, suffix) {#name, since, {name, SECOND_NAME_##suffix(name)}},
#define MISSING CALL
#include "api/cuda/calls.def" /* NOLINT(readability-duplicate-include) */
};

void *driver_call_named(const char *name, int version, bool per_thread, bool *is_known) {
    size_t length = strlen(name);
    const struct Row *best = NULL;
    *is_known = false;
    for (const struct Row *row = rows; row < rows + COUNT_OF(rows); row++) {
        if (strncmp(row->name, name, length) != 0 || (row->name[length] && row->name[length] != '_'))
            continue;
        *is_known = true;
        if (row->since <= version && (!best || row->since > best->since))
            best = row;
    }
    return best ? (void *)best->functions[per_thread] : NULL;
}
