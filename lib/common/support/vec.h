/* Growable arrays in an arena. A vector starts as {0}. */
#ifndef OCELOT_COMMON_SUPPORT_VEC_H
#define OCELOT_COMMON_SUPPORT_VEC_H

#include "common/support/arena.h"

#define Vec(Type)                                                                                                      \
    struct {                                                                                                           \
        Type *items;                                                                                                   \
        size_t count, capacity;                                                                                        \
    }

typedef Vec(const char *) StringVec;
typedef Vec(Bytes) BytesVec;

/* Returns storage with room for one more item. */
void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

/* The item must not itself push to the same vector. */
#define vec_push(arena, vec, ...)                                                                                      \
    do {                                                                                                               \
        (vec)->items = (__typeof__((vec)->items))vec_reserve(arena, (void *)(vec)->items, (vec)->count,                \
                                                             &(vec)->capacity, sizeof(__typeof__(*(vec)->items)));     \
        (vec)->items[(vec)->count] = (__VA_ARGS__);                                                                    \
        (vec)->count++;                                                                                                \
    } while (0)

#define vec_append(arena, vec, more)                                                                                   \
    vec_each(appended, more)                                                                                           \
    vec_push(arena, vec, *appended)

#define vec_pop(vec) ((vec)->items[--(vec)->count])

/* `item` points at each element in turn. The vector must not grow meanwhile. */
#define vec_each(item, vec)                                                                                            \
    for (__typeof__(*(vec)->items) *item = (vec)->items; item && item != (vec)->items + (vec)->count; item++)

#endif
