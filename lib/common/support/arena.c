#include "common/support/arena.h"

#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 64 * 1024, ALIGNMENT = 16 };

/* It sees an overrun only if each allocation has a block of its own. */
#ifdef __SANITIZE_ADDRESS__
#define HAS_ADDRESS_SANITIZER 1
#else
#define HAS_ADDRESS_SANITIZER 0
#endif

struct ArenaChunk {
    struct ArenaChunk *previous;
    _Alignas(ALIGNMENT) char data[];
};

static _Noreturn void out_of_memory(void) {
    fputs("ocelot: out of memory\n", stderr);
    errno = ENOMEM;
    abort();
}

static char *add_chunk(Arena *arena, size_t bytes) {
    struct ArenaChunk *chunk = calloc(1, sizeof *chunk + bytes);
    if (!chunk)
        return NULL;
    chunk->previous = arena->chunks;
    arena->chunks = chunk;
    return chunk->data;
}

void *arena_try_alloc(Arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2)
        return NULL;
    if (HAS_ADDRESS_SANITIZER)
        return add_chunk(arena, bytes);
    bytes = align_up(bytes ? bytes : 1, ALIGNMENT);
    if (bytes > CHUNK_BYTES / 4)
        return add_chunk(arena, bytes);
    if (!arena->next || bytes > (size_t)(arena->end - arena->next)) {
        if (!(arena->next = add_chunk(arena, CHUNK_BYTES)))
            return NULL;
        arena->end = arena->next + CHUNK_BYTES;
    }
    char *memory = arena->next;
    arena->next += bytes;
    return memory;
}

void *arena_alloc(Arena *arena, size_t count, size_t size) {
    void *memory = arena_try_alloc(arena, count, size);
    if (!memory)
        out_of_memory();
    return memory;
}

char *arena_copy(Arena *arena, const void *data, size_t size) {
    char *copy = arena_alloc(arena, size + 1, 1);
    if (size)
        memcpy(copy, data, size);
    return copy;
}

char *arena_strdup(Arena *arena, const char *text) {
    return arena_copy(arena, text, strlen(text));
}

char *arena_vprintf(Arena *arena, const char *format, va_list args) {
    char *text;
    int length = vasprintf(&text, format, args);
    if (length < 0)
        out_of_memory();
    char *copy = arena_copy(arena, text, (size_t)length);
    free(text);
    return copy;
}

char *arena_printf(Arena *arena, const char *format, ...) {
    va_list args;
    va_start(args, format);
    char *text = arena_vprintf(arena, format, args);
    va_end(args);
    return text;
}

void *vec_reserve(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (items && count < *capacity)
        return items;
    *capacity = count ? 2 * count : 4;
    void *grown = arena_alloc(arena, *capacity, item_size);
    if (items)
        memcpy(grown, items, count * item_size);
    return grown;
}

void arena_adopt(Arena *arena, Arena *other) {
    while (other->chunks) {
        struct ArenaChunk *chunk = other->chunks;
        other->chunks = chunk->previous;
        chunk->previous = arena->chunks;
        arena->chunks = chunk;
    }
    *other = (Arena){0};
}

void arena_free(Arena *arena) {
    while (arena->chunks) {
        struct ArenaChunk *chunk = arena->chunks;
        arena->chunks = chunk->previous;
        free(chunk);
    }
    *arena = (Arena){0};
}
