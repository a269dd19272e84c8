/* A container is a header and a stream of little-endian fields. One walk over the tables both writes and reads it. */
#include "common/fatbin/container.h"

#include "common/fatbin/nvidia.h"
#include "common/support/diag.h"

#include <ocelot/abi.h>
#include <string.h>
#include <zstd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC "\177Ocelot"

/* The magic, version and size keep their places in every version of the format. */
typedef struct Header {
    char magic[sizeof MAGIC];
    uint64_t version;
    uint64_t size;     /* Of the whole container. */
    uint64_t checksum; /* Of all that follows the header. */
} Header;

typedef enum Direction { MEASURE, WRITE, READ } Direction;

typedef struct Stream {
    Direction direction;
    Arena *arena;
    char *data;
    size_t position, size;
    bool overrun; /* After which reads leave their fields zero. */
} Stream;

static bool can_read(Stream *stream, uint64_t size) {
    stream->overrun |= size > stream->size - stream->position;
    return !stream->overrun;
}

static void move_raw(Stream *stream, void *field, size_t size) {
    if (size == 0 || (stream->direction == READ && !can_read(stream, size)))
        return;
    if (stream->direction == READ)
        memcpy(field, stream->data + stream->position, size);
    else if (stream->direction == WRITE)
        memcpy(stream->data + stream->position, field, size);
    stream->position += size;
}

#define move_field(stream, field) move_raw(stream, &(field), sizeof(field))

static void move_flag(Stream *stream, bool *flag) {
    uint8_t byte = *flag;
    move_field(stream, byte);
    if (stream->direction == READ)
        *flag = byte != 0;
}

static void move_bytes(Stream *stream, Bytes *bytes) {
    move_field(stream, bytes->size);
    if (stream->direction != READ) {
        move_raw(stream, (void *)bytes->data, bytes->size);
    } else if (can_read(stream, bytes->size)) {
        bytes->data = stream->data + stream->position;
        stream->position += bytes->size;
    }
}

/* A string is stored with its NUL, and NULL as no bytes. */
static void move_optional_text(Stream *stream, const char **text) {
    Bytes bytes = {*text, *text ? strlen(*text) + 1 : 0};
    move_bytes(stream, &bytes);
    if (stream->direction != READ || stream->overrun || bytes.size == 0)
        return;
    stream->overrun = !bytes.data || bytes.data[bytes.size - 1] != '\0';
    *text = bytes.data;
}

static void move_text(Stream *stream, const char **text) {
    move_optional_text(stream, text);
    stream->overrun |= !*text;
}

/* Returns the items of a vector, which a read allocates. No item is stored in less than a word. */
static void *move_count(Stream *stream, void *items, size_t *count, size_t item_size) {
    move_field(stream, *count);
    if (stream->direction != READ)
        return items;
    if (*count > stream->size || !can_read(stream, *count * sizeof(uint64_t)))
        stream->overrun = true;
    if (stream->overrun)
        *count = 0;
    return arena_alloc(stream->arena, *count, item_size);
}

#define move_vec(stream, vec, move_item)                                                                               \
    do {                                                                                                               \
        void *moved = move_count(stream, (vec)->items, &(vec)->count, sizeof *(vec)->items);                           \
        if ((stream)->direction == READ)                                                                               \
            (vec)->items = moved;                                                                                      \
        vec_each(item, vec)                                                                                            \
            move_item(stream, item);                                                                                   \
    } while (0)

static void move_param(Stream *stream, ParamInfo *param) {
    move_text(stream, &param->name);
    move_field(stream, param->kind);
    move_field(stream, param->offset);
    move_field(stream, param->size);
    move_field(stream, param->alignment);
}

static void move_kernel(Stream *stream, KernelInfo *kernel) {
    move_text(stream, &kernel->name);
    move_field(stream, kernel->unit);
    move_optional_text(stream, &kernel->unsupported);
    move_vec(stream, &kernel->params, move_param);
    move_field(stream, kernel->param_bytes);
    move_field(stream, kernel->shared_bytes);
    move_field(stream, kernel->dynamic_shared_offset);
    move_field(stream, kernel->local_bytes);
    move_field(stream, kernel->max_threads);
    move_field(stream, kernel->required_block);
    move_field(stream, kernel->required_cluster);
    move_field(stream, kernel->max_cluster_blocks);
    move_flag(stream, &kernel->needs_cluster);
    move_flag(stream, &kernel->grid_counts_clusters);
    move_flag(stream, &kernel->uses_reserved_shared);
}

static void move_variable(Stream *stream, VariableInfo *variable) {
    move_text(stream, &variable->name);
    move_field(stream, variable->unit);
    move_field(stream, variable->size);
    move_flag(stream, &variable->is_constant);
    move_flag(stream, &variable->is_managed);
    move_flag(stream, &variable->has_initializer);
}

static void move_unit(Stream *stream, ContainerUnit *unit) {
    move_text(stream, &unit->name);
    move_field(stream, unit->origin);
    move_bytes(stream, &unit->packed_ptx);
}

static void move_refusal(Stream *stream, Refusal *refusal) {
    move_field(stream, refusal->kernel);
    move_text(stream, &refusal->why);
}

static void move_image(Stream *stream, ContainerImage *image) {
    move_text(stream, &image->target);
    move_bytes(stream, &image->code);
    move_vec(stream, &image->refusals, move_refusal);
}

static void move_container(Stream *stream, Container *container, uint64_t version) {
    stream->position = sizeof(Header);
    move_field(stream, container->catalog.sm);
    move_vec(stream, &container->catalog.kernels, move_kernel);
    move_vec(stream, &container->catalog.variables, move_variable);
    move_vec(stream, &container->units, move_unit);
    move_vec(stream, &container->images, move_image);
    if (version > 1)
        move_field(stream, container->capability);
    else
        container->capability = NVIDIA_PREFERRED_SM;
}

static uint64_t checksum(const char *data, size_t size) {
    return XXH3_64bits(data + sizeof(Header), size - sizeof(Header));
}

Bytes container_write(Arena *arena, const Container *container) {
    Container copy = *container;
    Stream stream = {.direction = MEASURE};
    move_container(&stream, &copy, OCELOT_FORMAT_VERSION);

    size_t size = align_up(stream.position, CONTAINER_ALIGNMENT);
    stream = (Stream){.direction = WRITE, .data = arena_alloc(arena, size, 1), .size = size};
    move_container(&stream, &copy, OCELOT_FORMAT_VERSION);
    Header header = {MAGIC, OCELOT_FORMAT_VERSION, size, checksum(stream.data, size)};
    memcpy(stream.data, &header, sizeof header);
    return (Bytes){stream.data, size};
}

static bool read_header(Bytes bytes, Header *header) {
    if (bytes.size < sizeof *header)
        return false;
    memcpy(header, bytes.data, sizeof *header);
    return memcmp(header->magic, MAGIC, sizeof MAGIC) == 0;
}

static bool is_whole(const Header *header, Bytes bytes) {
    return header->size >= sizeof *header && header->size <= bytes.size;
}

static bool is_consistent(const Container *container) {
    vec_each(kernel, &container->catalog.kernels) {
        if (kernel->unit >= container->units.count)
            return false;
        vec_each(param, &kernel->params)
            if (param->kind > PARAM_AGGREGATE || (uint64_t)param->offset + param->size > kernel->param_bytes)
                return false;
    }
    vec_each(variable, &container->catalog.variables)
        if (variable->unit >= container->units.count)
            return false;
    vec_each(image, &container->images)
        vec_each(refusal, &image->refusals)
            if (refusal->kernel >= container->catalog.kernels.count)
                return false;
    return true;
}

const char *container_read(Arena *arena, Bytes bytes, Container *container) {
    *container = (Container){0};
    Header header;
    if (!read_header(bytes, &header))
        return "it is not an Ocelot container";
    if (header.version > OCELOT_FORMAT_VERSION)
        return arena_printf(arena, "it has format version %llu, but this Ocelot reads up to version %d; upgrade Ocelot",
                            (unsigned long long)header.version, OCELOT_FORMAT_VERSION);
    if (!is_whole(&header, bytes))
        return "its container is truncated";
    if (header.checksum != checksum(bytes.data, header.size))
        return "its container is damaged";

    Stream stream = {.direction = READ, .arena = arena, .data = (char *)bytes.data, .size = header.size};
    Container result = {0};
    move_container(&stream, &result, header.version);
    if (stream.overrun || !is_consistent(&result))
        return "its container is malformed";
    *container = result;
    return NULL;
}

Bytes container_take(Bytes *section) {
    Header header;
    Bytes first = *section;
    if (read_header(first, &header) && is_whole(&header, first))
        first.size = header.size;
    *section = (Bytes){section->data + first.size, section->size - first.size};
    return first;
}

/* Only a module of several units can hold a name twice. */
#define symbol_of(arena, entries, index)                                                                               \
    ({                                                                                                                 \
        __auto_type entry = &(entries)[index];                                                                         \
        bool is_taken = false;                                                                                         \
        for (size_t i = 0; entry->unit != (entries)[0].unit && i < (index) && !is_taken; i++)                          \
            is_taken = strcmp((entries)[i].name, entry->name) == 0;                                                    \
        is_taken ? arena_printf(arena, "%s$%u", entry->name, entry->unit) : entry->name;                               \
    })

const char *container_kernel_symbol(Arena *arena, const Catalog *catalog, size_t index) {
    return symbol_of(arena, catalog->kernels.items, index);
}

const char *container_variable_symbol(Arena *arena, const Catalog *catalog, size_t index) {
    return symbol_of(arena, catalog->variables.items, index);
}

bool container_unpack_ptx(Arena *arena, Bytes packed, Bytes *ptx) {
    unsigned long long size = ZSTD_getFrameContentSize(packed.data, packed.size);
    if (size > MAX_SOURCE_BYTES)
        return false;
    char *text = arena_alloc(arena, size + 1, 1);
    *ptx = (Bytes){text, size};
    return ZSTD_decompress(text, size, packed.data, packed.size) == size;
}
