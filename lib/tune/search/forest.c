#include "tune/search/search.h"

#include <math.h>

enum { TREES = 24, SPLITS_TRIED = 6, MAX_MISSES = 64 };

/* How a split reads a parameter. Sizes often matter by the power of two that divides them. */
typedef enum Feature { BY_ORDER, BY_IDENTITY, BY_ALIGNMENT, BY_ODD_PART, FEATURES } Feature;

typedef struct Tree {
    size_t parameter;
    Feature feature;
    int64_t limit;
    const struct Tree *sides[2]; /* NULL in a leaf. */
    double cost;
} Tree;

struct Forest {
    const Space *space;
    const Tree *trees[TREES];
};

static int64_t feature_of(const Space *space, const Tree *split, const uint32_t *point) {
    if (split->feature < BY_ALIGNMENT)
        return point[split->parameter];
    Value value = point_value(space, point, split->parameter);
    if (value.kind != VALUE_INT || value.integer <= 0)
        return 0;
    int zeros = __builtin_ctzll((uint64_t)value.integer);
    return split->feature == BY_ALIGNMENT ? zeros : value.integer >> zeros;
}

static bool side_of(const Space *space, const Tree *split, const uint32_t *point) {
    int64_t feature = feature_of(space, split, point);
    return split->feature == BY_IDENTITY ? feature == split->limit : feature > split->limit;
}

/* Returns false if it does not part two samples that it picks. */
static bool draw_split(const Space *space, Random *random, const Sample *samples, size_t count, Tree *split) {
    *split =
        (Tree){random_below(random, space->parameters.count), .feature = random_below(random, FEATURES + 1) % FEATURES};
    int64_t a = feature_of(space, split, samples[random_below(random, count)].point);
    int64_t b = feature_of(space, split, samples[random_below(random, count)].point);
    int64_t low = a < b ? a : b, high = a < b ? b : a;
    split->limit =
        split->feature == BY_IDENTITY ? a : low + (int64_t)(random_bits(random) % (uint64_t)(high - low ?: 1));
    return a != b;
}

/* The more, the less variance is left. */
static double merit_of(const Space *space, const Tree *split, const Sample *samples, size_t count) {
    double sums[2] = {0}, counts[2] = {0};
    for (size_t i = 0; i < count; i++) {
        bool side = side_of(space, split, samples[i].point);
        sums[side] += samples[i].cost;
        counts[side]++;
    }
    return sums[0] * sums[0] / counts[0] + sums[1] * sums[1] / counts[1];
}

static const Tree *grow(Arena *arena, const Space *space, Random *random, Sample *samples, size_t count) {
    Tree *tree = arena_new(arena, Tree), split;
    double best = -1;
    for (unsigned tried = 0, misses = 0; count > 1 && tried < SPLITS_TRIED && misses < MAX_MISSES;) {
        bool parts = draw_split(space, random, samples, count, &split);
        double merit = parts ? merit_of(space, &split, samples, count) : -1;
        tried += parts;
        misses += !parts;
        if (merit > best) {
            best = merit;
            *tree = split;
        }
    }
    size_t low = 0;
    for (size_t i = 0; i < count; i++) {
        Sample sample = samples[i];
        tree->cost += sample.cost / (double)count;
        if (best >= 0 && !side_of(space, tree, sample.point)) {
            samples[i] = samples[low];
            samples[low++] = sample;
        }
    }
    if (low) {
        tree->sides[0] = grow(arena, space, random, samples, low);
        tree->sides[1] = grow(arena, space, random, samples + low, count - low);
    }
    return tree;
}

const Forest *forest_grow(Arena *arena, const Space *space, Random *random, Sample *samples, size_t count) {
    Forest *forest = arena_new(arena, Forest);
    forest->space = space;
    for (size_t i = 0; i < TREES; i++)
        forest->trees[i] = grow(arena, space, random, samples, count);
    return forest;
}

double forest_predict(const Forest *forest, const uint32_t *point, double *spread) {
    double mean = 0, squares = 0;
    for (size_t i = 0; i < TREES; i++) {
        const Tree *tree = forest->trees[i];
        while (tree->sides[0])
            tree = tree->sides[side_of(forest->space, tree, point)];
        mean += tree->cost / TREES;
        squares += tree->cost * tree->cost / TREES;
    }
    *spread = sqrt(fmax(0, squares - mean * mean));
    return mean;
}
