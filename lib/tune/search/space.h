/* The configurations that a search may try. A point has an index into the values of each parameter.
 *
 * The space is never listed as a whole. It is a product of factors, each a set of parameters that conditions tie
 * together, and only factors that are small enough are listed. */
#ifndef OCELOT_TUNE_SEARCH_SPACE_H
#define OCELOT_TUNE_SEARCH_SPACE_H

#include "common/support/diag.h"
#include "common/support/map.h"
#include "tune/expression/expression.h"

/* Seeded random numbers that are the same on every machine: SplitMix64. */
typedef struct Random {
    uint64_t state;
} Random;

static inline uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += 0x9E3779B97F4A7C15;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
    return bits ^ bits >> 31;
}

/* One of a seed's many unrelated sequences. */
static inline Random random_stream(uint64_t seed, uint64_t stream) {
    return (Random){random_bits(&(Random){random_bits(&(Random){seed}) + stream})};
}

static inline uint32_t random_below(Random *random, uint64_t limit) {
    return (uint32_t)((random_bits(random) >> 32) * limit >> 32);
}

/* From 0 to just below 1. */
static inline double random_unit(Random *random) {
    return (double)(random_bits(random) >> 11) * 0x1p-53;
}

enum { ALL_GROUPS = -1 };

typedef struct Parameter {
    const char *name;
    Value values;
    StringMap places; /* From a value's text to the value. */
    int group;
    uint32_t preferred; /* Its index in the default configuration. */
} Parameter;

typedef struct Condition {
    const char *key; /* What messages call it. */
    const Expression *expression;
    size_t last; /* Of the parameters that it uses. */
} Condition;

typedef struct Factor {
    Vec(size_t) parameters;
    Vec(Condition *) conditions;
    Vec(uint32_t) rows; /* Its valid points, or none if they are too many to list. */
    double count;       /* An estimate if there are no rows. */
    int group;
} Factor;

/* Starts with only `arena` and `diag` set. */
typedef struct Space {
    Arena *arena;
    Diag *diag;
    Vec(Parameter) parameters;
    Vec(Condition) conditions;
    StringVec names, groups;

    /* From space_close(). */
    Vec(Factor) factors;
    uint32_t *first; /* Where space_advance() starts. */
    Value *bound;
    bool is_broken; /* A condition had no value, which has been reported. */
} Space;

/* These report a problem under `key`, and return false. `group` may be NULL. */
bool space_add_parameter(Space *space, const char *key, const char *name, Value values, const char *group);
bool space_add_condition(Space *space, const char *key, const char *text);
bool space_close(Space *space, const char *key);

/* NULL if there is none. */
Parameter *space_parameter(const Space *space, const char *name);
bool parameter_find(const Parameter *parameter, Value value, uint32_t *index);

/* How many points a group has. */
double space_count(const Space *space, int group);
bool space_count_is_exact(const Space *space);
bool space_allows(Space *space, const uint32_t *point);
/* The preferred values if they are allowed together, or else the first point. */
const uint32_t *space_default(Space *space);

/* These change only the group's parameters. The first returns false when it is back at the first point. */
bool space_advance(Space *space, int group, uint32_t *point);
void space_draw(Space *space, int group, Random *random, uint32_t *point);

uint32_t *point_copy(Arena *arena, const Space *space, const uint32_t *point);
/* The same for points that agree within the group. */
const char *point_key(Arena *arena, const Space *space, int group, const uint32_t *point);
/* Such as "TILE=4 UNROLL=2". */
const char *point_text(Arena *arena, const Space *space, const uint32_t *point);

static inline Value point_value(const Space *space, const uint32_t *point, size_t parameter) {
    return space->parameters.items[parameter].values.items[point[parameter]];
}

static inline bool group_includes(int group, int member) {
    return group == ALL_GROUPS || group == member;
}

bool is_identifier(const char *name);

#endif
