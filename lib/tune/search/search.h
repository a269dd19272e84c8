/* Picks the next point of one group. No point comes twice, and each comes in the end. A pick depends only on the seed
 * and on what went before, so a search that is resumed goes on as it would have. */
#ifndef OCELOT_TUNE_SEARCH_SEARCH_H
#define OCELOT_TUNE_SEARCH_SEARCH_H

#include "tune/search/space.h"

/* forest.c. A model of cost over a space: extremely randomized regression trees. It needs no scale for the parameters,
 * and copes with the cliffs that tuning spaces have. */
typedef struct Sample {
    const uint32_t *point;
    double cost;
} Sample;

typedef struct Forest Forest;

/* Needs at least one sample, and reorders them. */
const Forest *forest_grow(Arena *arena, const Space *space, Random *random, Sample *samples, size_t count);

/* `spread` is how much the trees disagree. */
double forest_predict(const Forest *forest, const uint32_t *point, double *spread);

typedef enum SearchKind { SEARCH_UNSET, SEARCH_EXHAUSTIVE, SEARCH_RANDOM, SEARCH_MODEL } SearchKind;

typedef struct Searcher {
    Space *space;
    SearchKind kind;
    uint64_t seed;
    int group;
    uint32_t *cursor; /* Its values outside the group are those of every pick. */
    bool is_exhausted;
    StringMap taken;
    Vec(Sample) samples;
} Searcher;

Searcher searcher_start(Space *space, SearchKind kind, uint64_t seed, int group, const uint32_t *base);

/* NULL if none is left. Several picks may wait for their results. */
const uint32_t *searcher_pick(Searcher *searcher);

/* The cost of a point that failed is infinite. The point need not have been picked. */
void searcher_learn(Searcher *searcher, const uint32_t *point, double cost);

#endif
