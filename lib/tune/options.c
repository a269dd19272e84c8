#include "tune/options.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef enum Kind { TEXT, FLAG, SEED, COUNT, FRACTION, POSITIVE, THRESHOLD, SEARCH, METHOD } Kind;

#define FIELD(name) offsetof(TuneOptions, name), sizeof(((TuneOptions *)0)->name)

static const struct {
    const char *name;
    Kind kind;
    size_t offset, size;
} table[] = {
    {"output", TEXT, FIELD(output)},
    {"plot", TEXT, FIELD(plot)},
    {"restart", FLAG, FIELD(restarts)},
    {"quiet", FLAG, FIELD(is_quiet)},
    {"search", SEARCH, FIELD(search)},
    {"seed", SEED, FIELD(seed)},
    {"count", COUNT, FIELD(budget.count)},
    {"fraction", FRACTION, FIELD(budget.fraction)},
    {"seconds", POSITIVE, FIELD(budget.seconds)},
    {"good-enough", POSITIVE, FIELD(budget.good_enough_ms)},
    {"timeout", POSITIVE, FIELD(timeout)},
    {"repeats", COUNT, FIELD(repeats)},
    {"comparison", METHOD, FIELD(tolerance.method)},
    {"tolerance", THRESHOLD, FIELD(tolerance.threshold)},
    {"replay", TEXT, FIELD(replay)},
    {"target", TEXT, FIELD(target)},
    {"compiler", TEXT, FIELD(compiler)},
    {"flags", TEXT, FIELD(flags)},
};

/* KTT's and Kernel Tuner's searches that learn are all served by the model. */
static const char *const searches[] = {
    [SEARCH_UNSET] = "",
    [SEARCH_EXHAUSTIVE] = "exhaustive deterministic brute_force bruteforce",
    [SEARCH_RANDOM] = "random random_sample random_search",
    [SEARCH_MODEL] = "model mcmc profilebased *annealing bayes* genetic_algorithm diff_evo pso firefly_algorithm mls "
                     "greedy_?ls ordered_greedy_mls basinhopping minimize",
};

static const char *const methods[] = {
    [COMPARE_ABSOLUTE] = "absolute sidebysidecomparison",
    [COMPARE_RELATIVE] = "relative sidebysiderelativecomparison",
    [COMPARE_TOTAL] = "total absolutedifference",
};

static bool choose(Arena *arena, const char *value, const char *const *choices, unsigned count, unsigned *choice) {
    char *lower = arena_strdup(arena, value);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    for (*choice = 0; *value && *choice < count; ++*choice)
        if (text_matches(lower, choices[*choice]))
            return true;
    return false;
}

static const char *read_number(Kind kind, const char *value, double *number) {
    char *end;
    *number = strtod(value, &end);
    bool is_sane = end > value && !*end && isfinite(*number);
    if (kind == THRESHOLD)
        return is_sane && *number >= 0 ? NULL : "a number from 0";
    is_sane &= *number > 0;
    if (kind == COUNT)
        return is_sane && *number == floor(*number) ? NULL : "a whole number from 1";
    if (kind == FRACTION)
        return is_sane && *number <= 1 ? NULL : "a number above 0 and at most 1";
    return is_sane ? NULL : "a number above 0";
}

/* Returns NULL, or what was expected. */
static const char *read_value(Arena *arena, Kind kind, const char *value, void *field) {
    char *end;
    switch (kind) {
    case TEXT: *(const char **)field = arena_strdup(arena, value); return *value ? NULL : "some text";
    case FLAG: *(bool *)field = strcmp(value, "yes") == 0; return text_matches(value, "yes no") ? NULL : "yes or no";
    case SEED:
        errno = 0;
        *(uint64_t *)field = strtoull(value, &end, 10);
        return end > value && !*end && !errno ? NULL : "a whole number";
    case SEARCH:
        return choose(arena, value, searches, COUNT_OF(searches), field) ? NULL : "Exhaustive, Random or Model";
    case METHOD: return choose(arena, value, methods, COUNT_OF(methods), field) ? NULL : "absolute, relative or total";
    default: return read_number(kind, value, field);
    }
}

const char *tune_option_set(Arena *arena, TuneOptions *options, const char *name, const char *value) {
    for (size_t i = 0; i < COUNT_OF(table); i++) {
        if (strcmp(table[i].name, name) != 0)
            continue;
        options->given |= 1U << i;
        const char *expected = read_value(arena, table[i].kind, value, (char *)options + table[i].offset);
        return expected ? arena_printf(arena, "expected %s, not '%s'", expected, value) : NULL;
    }
    return "there is no such option";
}

void tune_options_override(TuneOptions *options, const TuneOptions *other) {
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (other->given & 1U << i)
            memcpy((char *)options + table[i].offset, (const char *)other + table[i].offset, table[i].size);
    options->given |= other->given;
}
