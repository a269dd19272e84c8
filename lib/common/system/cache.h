/* Results kept on disk under a digest of all that they depend on, in a folder that only its user can enter.
 *
 * Any number of threads and processes may use the cache at once, and be killed at any time: an entry appears whole, by
 * a rename, and is checked when it is read. Nothing here fails. What cannot be stored or read is only a miss. */
#ifndef OCELOT_COMMON_SYSTEM_CACHE_H
#define OCELOT_COMMON_SYSTEM_CACHE_H

#include "common/support/vec.h"
#include "common/system/digest.h"

#define CACHE_SIZE_VARIABLE "OCELOT_CACHE_SIZE"

typedef struct Cache {
    const char *folder;  /* NULL if the environment names none. */
    const char *problem; /* Why the cache is off, or NULL. */
    uint64_t limit;      /* In bytes on disk. The entries that were used longest ago go first. */
} Cache;

/* Finds the cache from the environment, and makes its folder. */
Cache cache_open(Arena *arena);

/* Each item is followed by a NUL. */
bool cache_get(Arena *arena, const Cache *cache, Digest key, BytesVec *items);
/* Returns whether the entry was stored. */
bool cache_put(const Cache *cache, Digest key, const BytesVec *items);
/* Stores bytes as they are, for other programs to read. Returns the path, or NULL. */
const char *cache_put_file(Arena *arena, const Cache *cache, Digest key, Bytes contents);

typedef struct CacheUsage {
    uint64_t entries, bytes;
} CacheUsage;

/* Removes entries until at most `bytes` are left, and says what is left. */
CacheUsage cache_trim(const Cache *cache, uint64_t bytes);

/* bundle.c. A list of byte strings as one, with a seal that shows any damage. */

/* A bundle opens only with the key that it was packed with. */
Bytes bundle_pack(Arena *arena, Digest key, const BytesVec *items);

/* The items point into the bundle, and each is followed by a NUL. */
bool bundle_unpack(Arena *arena, Digest key, Bytes bundle, BytesVec *items);

#endif
