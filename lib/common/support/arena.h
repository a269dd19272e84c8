/* Memory that is freed all at once. An arena belongs to one thread at a time. */
#ifndef OCELOT_COMMON_SUPPORT_ARENA_H
#define OCELOT_COMMON_SUPPORT_ARENA_H

#include <stdarg.h>
#include <stddef.h>

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Starts as {0}. */
typedef struct Arena {
    struct ArenaChunk *chunks;
    char *next, *end;
} Arena;

typedef struct Bytes {
    const char *data;
    size_t size;
} Bytes;

/* Returns zeroed memory aligned to 16 bytes, never NULL. Callers bound the sizes that they take from input. */
void *arena_alloc(Arena *arena, size_t count, size_t size) __attribute__((returns_nonnull));
/* The same, but NULL if there is no such memory. */
void *arena_try_alloc(Arena *arena, size_t count, size_t size);
#define arena_new(arena, Type) ((Type *)arena_alloc(arena, 1, sizeof(Type)))
#define arena_array(arena, Type, count) ((Type *)arena_alloc(arena, count, sizeof(Type)))

/* The copy is followed by a NUL. */
char *arena_copy(Arena *arena, const void *data, size_t size);
#define arena_clone(arena, Type, ...) ((Type *)arena_copy(arena, (const Type *){__VA_ARGS__}, sizeof(Type)))
char *arena_strdup(Arena *arena, const char *text);
char *arena_printf(Arena *arena, const char *format, ...) PRINTF_LIKE(2, 3);
char *arena_vprintf(Arena *arena, const char *format, va_list args) PRINTF_LIKE(2, 0);

/* Takes over all that `other` has allocated, and leaves it empty. */
void arena_adopt(Arena *arena, Arena *other);
void arena_free(Arena *arena);

static inline size_t min_size(size_t a, size_t b) {
    return a < b ? a : b;
}

static inline size_t align_up(size_t value, size_t alignment) {
    return (value + alignment - 1) / alignment * alignment;
}

#endif
