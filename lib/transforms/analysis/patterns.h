/* Integers and pointers whose lanes differ by constants that need not make a stride.
 *
 *     t % 4               one class, with the offsets 0 1 2 3 0 1 2 3 ...
 *     t / 8 * n + t % 8   four classes of eight lanes, each with the offsets 0 to 7
 *
 * Lane i holds the base of its class plus offsets[i], in the value's own arithmetic. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_PATTERNS_H
#define OCELOT_TRANSFORMS_ANALYSIS_PATTERNS_H

#include "ir/lanewise.h"
#include "transforms/analysis/analysis.h"

enum { FEW_CLASSES = 4 }; /* Scalar code computes a lane of each. With more, those lanes come from the vector. */

/* A class's base is `factor` times a number that belongs to `origin`. With a factor of 0 the lanes are constants. */
typedef struct Base {
    LLVMValueRef origin;
    uint64_t factor;
    uint64_t most; /* It is at least 0 and at most this, unless this is UNBOUNDED. */
} Base;

#define UNBOUNDED UINT64_MAX

/* Where a gang gets a lane from, and how it tests a speculated pattern. */
typedef enum PatternSource {
    FROM_OPERANDS,
    FROM_SHAPE,
    FROM_VECTOR,
} PatternSource;

/* What a speculated pattern expects of its instruction's first operand. */
typedef struct Assumption {
    bool is_natural; /* No lane is negative. */
    uint8_t zeros;   /* So many low bits of the bases are zero. */
} Assumption;

typedef struct Pattern {
    unsigned lanes, bits, classes;
    Base base;
    PatternSource source;
    bool speculated; /* Holds only if this value's test and those of its operands pass. */
    Assumption assumption;
    uint8_t leaders[MAX_LANES]; /* The first lane of each lane's class. */
    int64_t offsets[MAX_LANES];
} Pattern;

/* NULL unless a class has two lanes or more on average. */
const Pattern *pattern_of(const Analysis *analysis, LLVMValueRef value);
/* A bit for each lane that conditions on lane numbers do not keep from the node. */
uint64_t possible_lanes(const Analysis *analysis, const Node *node);

static inline bool pattern_is_constant(const Pattern *pattern) {
    return pattern && !pattern->base.factor && !pattern->speculated;
}

/* From the leader of the lane's class. */
int64_t distance_from_leader(const Pattern *pattern, unsigned lane);
/* Between two different values in one class, among these lanes; INT64_MAX if there are none. */
int64_t least_gap(const Pattern *pattern, uint64_t lanes);
/* Low bits that are zero in every base. */
unsigned base_zeros(const Pattern *pattern);

/* pattern_rules.c, for patterns.c. */
/* Sign-extended from so many bits, as offsets are. */
int64_t wrapped(uint64_t value, unsigned bits);
Pattern blank_pattern(unsigned lanes, LLVMValueRef value);
void set_base(Pattern *pattern, LLVMValueRef origin, unsigned zeros, uint64_t most);
/* Parts the lanes of a class that differ in their keys. */
void split_classes(Pattern *pattern, const int64_t *keys);
/* Weakens `pattern`, whose origin is `origin`, until `other` fits it too. */
void admit(Pattern *pattern, const Pattern *other, LLVMValueRef origin);
/* Of a pure instruction, given those of its inputs. */
Pattern apply_pattern_rule(const Analysis *analysis, LLVMValueRef inst, const Pattern *const *inputs,
                           Assumption assumption);

#endif
