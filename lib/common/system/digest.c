#include "common/system/digest.h"

#include "common/support/text.h"

#include <elf.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_BUILD_ID_BYTES = 64, NOTE_ALIGNMENT = 4 };

void digest_add(Digest *digest, Bytes bytes) {
    XXH128_hash_t both[] = {{digest->words[0], digest->words[1]}, XXH3_128bits(bytes.data, bytes.size)};
    XXH128_hash_t hash = XXH3_128bits(both, sizeof both);
    *digest = (Digest){{hash.low64, hash.high64}};
}

void digest_add_text(Digest *digest, const char *text) {
    digest_add(digest, text_bytes(text));
}

void digest_add_number(Digest *digest, uint64_t number) {
    digest_add(digest, (Bytes){(const char *)&number, sizeof number});
}

static bool read_at(int file, void *data, size_t size, uint64_t offset) {
    return pread(file, data, size, (off_t)offset) == (ssize_t)size;
}

static bool add_from_notes(Digest *digest, int file, const Elf64_Phdr *segment) {
    Elf64_Nhdr note;
    char id[MAX_BUILD_ID_BYTES];
    uint64_t at = segment->p_offset;
    while (at < segment->p_offset + segment->p_filesz && read_at(file, &note, sizeof note, at)) {
        at += sizeof note + align_up(note.n_namesz, NOTE_ALIGNMENT);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= sizeof id && read_at(file, id, note.n_descsz, at)) {
            digest_add(digest, (Bytes){id, note.n_descsz});
            return true;
        }
        at += align_up(note.n_descsz, NOTE_ALIGNMENT);
    }
    return false;
}

bool digest_add_build_id(Digest *digest, const char *path) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    Elf64_Ehdr header;
    Elf64_Phdr segment;
    bool found = false;
    size_t count = read_at(file, &header, sizeof header, 0) ? header.e_phnum : 0;
    for (size_t i = 0; i < count && !found; i++)
        found = read_at(file, &segment, sizeof segment, header.e_phoff + i * sizeof segment) &&
                segment.p_type == PT_NOTE && add_from_notes(digest, file, &segment);
    close(file);
    return found;
}

const char *digest_text(Arena *arena, Digest digest) {
    return arena_printf(arena, "%016" PRIx64 "%016" PRIx64, digest.words[0], digest.words[1]);
}
