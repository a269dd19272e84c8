/* The environment variables. A bad value is reported and ignored; devices judge OCELOT_TARGET. */
#include "core/runtime.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

static Settings current = {.opt_level = 3};

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* The position of the variable's value among `choices`, or 0. */
static unsigned read_choice(const char *name, const char *const *choices, unsigned count, const char *expected) {
    const char *value = variable(name);
    if (!value)
        return 0;
    for (unsigned i = 0; i < count; i++)
        if (strcmp(value, choices[i]) == 0)
            return i;
    report("ignoring %s=%s: expected %s", name, value, expected);
    return 0;
}

static unsigned read_count(const char *name) {
    const char *value = variable(name);
    if (!value)
        return 0;
    char *end;
    unsigned long count = strtoul(value, &end, 10);
    if (isdigit((unsigned char)*value) && !*end && count > 0)
        return (unsigned)min_size(count, UINT_MAX);
    report("ignoring %s=%s: expected a positive whole number", name, value);
    return 0;
}

static void read_settings(void) {
    static const char *const tiers[] = {"vector", "warp", "thread"};
    static const char *const flags[] = {"0", "1"};
    const char *target = variable("OCELOT_TARGET");
    current.target = target ? strdup(target) : NULL;
    current.first_tier = read_choice("OCELOT_TIER", tiers, COUNT_OF(tiers), "vector, warp or thread");
    current.max_threads = read_count("OCELOT_THREADS");
    current.log = read_choice("OCELOT_LOG", flags, COUNT_OF(flags), "0 or 1");
}

const Settings *settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}
