#include "common/fatbin/nvidia.h"

#include "common/support/diag.h"

#include <ctype.h>
#include <lz4.h>
#include <stdbool.h>
#include <string.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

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

bool nvidia_is_fatbin(const void *data) {
    return strncmp(data, "\x50\xED\x55\xBA", sizeof(uint32_t)) == 0;
}

Bytes nvidia_fatbin_extent(const void *data) {
    if (!nvidia_is_fatbin(data))
        return (Bytes){data, strlen(data)};
    NvidiaFatbinHeader header;
    memcpy(&header, data, sizeof header);
    return (Bytes){data, header.header_bytes + header.entry_bytes};
}

uint64_t nvidia_fatbin_key(const void *data) {
    Bytes all = nvidia_fatbin_extent(data);
    return XXH3_64bits(all.data, all.size) | 1;
}

uint64_t nvidia_rank(uint64_t sm, char suffix, unsigned capability) {
    bool runs = suffix == 'a' ? sm == capability : sm <= capability && (!suffix || sm / 10 == capability / 10);
    return 2 * (runs ? capability - sm : capability + 1 + sm) + (suffix != '\0');
}

static uint64_t rank(const Entry *entry, unsigned capability) {
    const char *suffix = entry->flags & FLAG_ONE_CHIP ? "a" : entry->flags & FLAG_ONE_FAMILY ? "f" : "";
    return nvidia_rank(entry->sm, *suffix, capability);
}

static Bytes up_to_nul(const char *text, size_t limit) {
    return (Bytes){text, strnlen(text, limit)};
}

/* Returns NULL, or why it cannot be read. */
static const char *read_ptx(Arena *arena, const Entry *entry, const char *payload, Bytes *ptx) {
    if (!(entry->flags & (FLAG_LZ4 | FLAG_ZSTD))) {
        *ptx = up_to_nul(payload, entry->padded_bytes);
        return NULL;
    }
    size_t packed = entry->compressed_bytes, size = entry->uncompressed_bytes;
    if (size > MAX_SOURCE_BYTES)
        return "its PTX is larger than " MAX_SOURCE_TEXT;
    char *text = arena_alloc(arena, size + 1, 1);
    bool is_whole =
        packed <= entry->padded_bytes && packed <= INT32_MAX &&
        size == (entry->flags & FLAG_ZSTD ? ZSTD_decompress(text, size, payload, packed)
                                          : (size_t)LZ4_decompress_safe(payload, text, (int)packed, (int)size));
    *ptx = is_whole ? up_to_nul(text, size) : (Bytes){0};
    return is_whole ? NULL : "its compressed PTX is damaged";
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

/* Returns false if they do not fit. */
static bool find_entries(Bytes bytes, Bytes *entries) {
    NvidiaFatbinHeader header = {0};
    memcpy(&header, bytes.data, bytes.size < sizeof header ? bytes.size : sizeof header);
    bool fit = header.header_bytes >= sizeof header && header.header_bytes <= bytes.size &&
               header.entry_bytes <= bytes.size - header.header_bytes;
    *entries = fit ? (Bytes){bytes.data + header.header_bytes, header.entry_bytes} : (Bytes){0};
    return fit;
}

typedef struct Choice {
    Entry entry;
    const char *payload; /* NULL if there is no PTX. */
    const char *error;
} Choice;

static Choice choose_ptx(Bytes bytes, unsigned capability) {
    Bytes entries;
    if (!find_entries(bytes, &entries))
        return (Choice){.error = "its fatbin is truncated"};
    Choice best = {0}, next = {0};
    while (entries.size) {
        if (!(next.payload = take_entry(&entries, &next.entry)))
            return (Choice){.error = "its fatbin has a damaged entry"};
        if (next.entry.kind == KIND_PTX &&
            (!best.payload || rank(&next.entry, capability) < rank(&best.entry, capability)))
            best = next;
    }
    return best;
}

static bool is_fatbin(Bytes bytes) {
    return bytes.size >= sizeof(uint32_t) && nvidia_is_fatbin(bytes.data);
}

/* What follows the word's first occurrence in the text, or NULL. */
static const char *find_after(Bytes text, const char *word) {
    const char *found = memmem(text.data, text.size, word, strlen(word));
    return found ? found + strlen(word) : NULL;
}

const char *nvidia_fatbin_ptx(Arena *arena, Bytes bytes, unsigned capability, Bytes *ptx) {
    *ptx = (Bytes){0};
    if (!is_fatbin(bytes)) {
        Bytes text = up_to_nul(bytes.data, bytes.size);
        if (!find_after(text, ".version"))
            return "its device code is neither a fatbin nor PTX";
        *ptx = text;
        return NULL;
    }
    Choice best = choose_ptx(bytes, capability);
    return best.payload ? read_ptx(arena, &best.entry, best.payload, ptx) : best.error;
}

bool nvidia_same_ptx(Bytes bytes, unsigned one, unsigned other) {
    return !is_fatbin(bytes) || choose_ptx(bytes, one).payload == choose_ptx(bytes, other).payload;
}

/* Bare text is clang's, which spells its target so. */
static unsigned text_sm(Bytes text) {
    unsigned sm = 0;
    const char *digit = find_after(text, "\n.target sm_");
    for (; digit && digit < text.data + text.size && isdigit((unsigned char)*digit); digit++)
        sm = 10 * sm + (unsigned)(*digit - '0');
    return sm;
}

unsigned nvidia_fatbin_sm(Bytes bytes) {
    return is_fatbin(bytes) ? choose_ptx(bytes, 0).entry.sm : text_sm(up_to_nul(bytes.data, bytes.size));
}

unsigned nvidia_linked_sm(const BytesVec *fatbins) {
    size_t lowest = fatbins->count ? SIZE_MAX : 0;
    vec_each(fatbin, fatbins)
        lowest = min_size(lowest, nvidia_fatbin_sm(*fatbin));
    return (unsigned)lowest;
}

static bool declares_anything(Bytes ptx) {
    static const char *const directives[] = {".entry", ".func", ".global", ".const", ".shared", ".tex"};
    for (size_t i = 0; i < COUNT_OF(directives); i++)
        if (find_after(ptx, directives[i]))
            return true;
    return false;
}

bool nvidia_declares_anything(Bytes bytes) {
    if (!is_fatbin(bytes))
        return declares_anything(up_to_nul(bytes.data, bytes.size));
    Bytes entries, ptx;
    bool declares = !find_entries(bytes, &entries);
    while (entries.size && !declares) {
        Arena scratch = {0};
        Entry entry;
        const char *payload = take_entry(&entries, &entry);
        declares = !payload ||
                   (entry.kind == KIND_PTX && (read_ptx(&scratch, &entry, payload, &ptx) || declares_anything(ptx)));
        arena_free(&scratch);
    }
    return declares;
}
