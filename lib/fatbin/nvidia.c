#include "fatbin/nvidia.h"

#include "support/diag.h"

#include <lz4.h>
#include <stdbool.h>
#include <string.h>
#include <zstd.h>

enum { KIND_PTX = 1 };
enum { FLAG_LZ4 = 0x2000, FLAG_ZSTD = 0x8000, FLAG_ONE_CHIP = 0x100000, FLAG_ONE_FAMILY = 0x200000 };

/* The payload follows at `header_bytes`. */
typedef struct Entry {
    uint16_t kind, version;
    uint32_t header_bytes;
    uint64_t padded_bytes;
    uint32_t compressed_bytes, options_offset;
    uint16_t minor, major;
    uint32_t sm, name_offset, name_bytes;
    uint64_t flags, reserved, uncompressed_bytes;
} Entry;

uint64_t nvidia_rank(uint64_t sm, bool is_chip_specific) {
    return 2 * (sm <= NVIDIA_PREFERRED_SM ? NVIDIA_PREFERRED_SM - sm : sm) + is_chip_specific;
}

static uint64_t rank(const Entry *entry) {
    return nvidia_rank(entry->sm, (entry->flags & (FLAG_ONE_CHIP | FLAG_ONE_FAMILY)) != 0);
}

static Bytes up_to_nul(const char *text, size_t limit) {
    return (Bytes){text, strnlen(text, limit)};
}

static bool is_compressed(const Entry *entry) {
    return (entry->flags & (FLAG_LZ4 | FLAG_ZSTD)) != 0;
}

static bool unpack(Arena *arena, const Entry *entry, const char *payload, Bytes *ptx) {
    if (!is_compressed(entry)) {
        *ptx = up_to_nul(payload, entry->padded_bytes);
        return true;
    }
    size_t packed = entry->compressed_bytes, size = entry->uncompressed_bytes;
    if (packed > entry->padded_bytes || packed > INT32_MAX)
        return false;
    char *text = arena_alloc(arena, size + 1, 1);
    size_t written = entry->flags & FLAG_ZSTD ? ZSTD_decompress(text, size, payload, packed)
                                              : (size_t)LZ4_decompress_safe(payload, text, (int)packed, (int)size);
    *ptx = written == size ? up_to_nul(text, size) : (Bytes){0};
    return written == size;
}

/* Splits the first entry off `entries`, and returns its payload, or NULL if it does not fit. */
static const char *take_entry(Bytes *entries, Entry *entry) {
    if (entries->size < sizeof *entry)
        return NULL;
    memcpy(entry, entries->data, sizeof *entry);
    if (entry->header_bytes < sizeof *entry || entry->header_bytes > entries->size ||
        entry->padded_bytes > entries->size - entry->header_bytes)
        return NULL;
    const char *payload = entries->data + entry->header_bytes;
    *entries = (Bytes){payload + entry->padded_bytes, entries->size - entry->header_bytes - entry->padded_bytes};
    return payload;
}

/* Returns NULL, or why the fatbin cannot be read. `*best_payload` stays NULL if there is no PTX. */
static const char *choose_ptx(Bytes bytes, Entry *best, const char **best_payload) {
    NvidiaFatbinHeader header = {0};
    memcpy(&header, bytes.data, bytes.size < sizeof header ? bytes.size : sizeof header);
    if (header.header_bytes < sizeof header || header.header_bytes > bytes.size ||
        header.entry_bytes > bytes.size - header.header_bytes)
        return "its fatbin is truncated";
    for (Bytes entries = {bytes.data + header.header_bytes, header.entry_bytes}; entries.size;) {
        Entry entry;
        const char *payload = take_entry(&entries, &entry);
        if (!payload)
            return "its fatbin has a damaged entry";
        if (entry.kind == KIND_PTX && (!*best_payload || rank(&entry) < rank(best))) {
            *best = entry;
            *best_payload = payload;
        }
    }
    return NULL;
}

static bool is_fatbin(Bytes bytes) {
    return bytes.size >= sizeof(uint32_t) && nvidia_is_fatbin(bytes.data);
}

const char *nvidia_fatbin_ptx(Arena *arena, Bytes bytes, Bytes *ptx) {
    *ptx = (Bytes){0};
    if (!is_fatbin(bytes)) {
        Bytes text = up_to_nul(bytes.data, bytes.size);
        if (!memmem(text.data, text.size, ".version", strlen(".version")))
            return "its device code is neither a fatbin nor PTX";
        *ptx = text;
        return NULL;
    }
    Entry best = {0};
    const char *payload = NULL, *error = choose_ptx(bytes, &best, &payload);
    if (!error && payload && is_compressed(&best) && best.uncompressed_bytes > MAX_SOURCE_BYTES)
        return "its PTX is larger than " MAX_SOURCE_TEXT;
    return error || !payload || unpack(arena, &best, payload, ptx) ? error : "its compressed PTX is damaged";
}

unsigned nvidia_fatbin_sm(Bytes bytes) {
    Entry best = {0};
    const char *payload = NULL;
    return is_fatbin(bytes) && !choose_ptx(bytes, &best, &payload) ? best.sm : 0;
}

bool ptx_declares_anything(Bytes ptx) {
    static const char *const directives[] = {".entry", ".func", ".global", ".const", ".shared", ".tex"};
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (memmem(ptx.data, ptx.size, directives[i], strlen(directives[i])))
            return true;
    return false;
}
