/* A bundle is its seal, and then each item's size, bytes and padding. */
#include "common/system/cache.h"

#include <string.h>

static size_t stored_size(size_t size) {
    return sizeof(uint64_t) + align_up(size + 1, sizeof(uint64_t));
}

static Digest seal_of(Digest key, Bytes bundle) {
    digest_add(&key, (Bytes){bundle.data + sizeof key, bundle.size - sizeof key});
    return key;
}

Bytes bundle_pack(Arena *arena, Digest key, const BytesVec *items) {
    size_t size = sizeof key;
    vec_each(item, items)
        size += stored_size(item->size);
    char *data = arena_alloc(arena, size, 1), *next = data + sizeof key;
    vec_each(item, items) {
        memcpy(next, &item->size, sizeof(uint64_t));
        if (item->size)
            memcpy(next + sizeof(uint64_t), item->data, item->size);
        next += stored_size(item->size);
    }
    Digest seal = seal_of(key, (Bytes){data, size});
    memcpy(data, &seal, sizeof seal);
    return (Bytes){data, size};
}

bool bundle_unpack(Arena *arena, Digest key, Bytes bundle, BytesVec *items) {
    *items = (BytesVec){0};
    if (bundle.size < sizeof key || bundle.size % sizeof(uint64_t))
        return false;
    Digest seal = seal_of(key, bundle);
    if (memcmp(&seal, bundle.data, sizeof seal) != 0)
        return false;
    for (size_t at = sizeof key, size; at < bundle.size; at += stored_size(size)) {
        memcpy(&size, bundle.data + at, sizeof size);
        if (size >= bundle.size - at - sizeof size)
            return false;
        vec_push(arena, items, (Bytes){bundle.data + at + sizeof size, size});
    }
    return true;
}
