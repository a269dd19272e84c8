/* Apart from the rest, so that the runtime does not link zstd's compressor. */
#include "common/fatbin/container.h"

#include <assert.h>
#include <zstd.h>

enum { PTX_COMPRESSION_LEVEL = 3 };

Bytes container_pack_ptx(Arena *arena, Bytes ptx) {
    size_t capacity = ZSTD_compressBound(ptx.size);
    char *packed = arena_alloc(arena, capacity, 1);
    size_t size = ZSTD_compress(packed, capacity, ptx.data, ptx.size, PTX_COMPRESSION_LEVEL);
    assert(!ZSTD_isError(size));
    return (Bytes){packed, size};
}
