#include "common/object/object.h"

#include "common/support/text.h"

#include <errno.h>
#include <fcntl.h>
#include <gelf.h>
#include <string.h>
#include <unistd.h>

typedef struct Reader {
    Arena *arena;
    ObjectFilter filter;
    ObjectVec *objects;
} Reader;

static void read_symbols(const Reader *reader, Elf *elf, Elf_Data *table, size_t names, Object *object) {
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(table, i, &symbol); i++) {
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (name && text_matches(name, reader->filter.symbols))
            vec_push(reader->arena, &object->symbols,
                     (Symbol){arena_strdup(reader->arena, name), symbol.st_shndx != SHN_UNDEF, symbol.st_value});
    }
}

static bool read_section(const Reader *reader, Elf *elf, Elf_Scn *section, size_t names, Object *object) {
    GElf_Shdr header;
    const char *name = gelf_getshdr(section, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
    if (!name)
        return false;
    if (header.sh_type != SHT_SYMTAB && (header.sh_type == SHT_NOBITS || !text_matches(name, reader->filter.sections)))
        return true;
    Elf_Data *data = elf_getdata(section, NULL);
    if (!data)
        return false;
    if (header.sh_type == SHT_SYMTAB) {
        read_symbols(reader, elf, data, header.sh_link, object);
        return true;
    }
    Bytes bytes = {arena_copy(reader->arena, data->d_buf, data->d_size), data->d_size};
    vec_push(reader->arena, &object->sections, (Section){arena_strdup(reader->arena, name), header.sh_addr, bytes});
    return true;
}

static const char *read_elf(const Reader *reader, Elf *elf, const char *name) {
    Object object = {.name = name};
    size_t names;
    bool is_sound = elf_getshdrstrndx(elf, &names) == 0 && elf_nextscn(elf, NULL);
    for (Elf_Scn *section = NULL; is_sound && (section = elf_nextscn(elf, section));)
        is_sound = read_section(reader, elf, section, names, &object);
    if (!is_sound)
        return "its sections are missing or damaged";
    vec_push(reader->arena, reader->objects, object);
    return NULL;
}

static const char *read_archive(const Reader *reader, int file, Elf *archive, const char *path) {
    const char *error = NULL;
    Elf_Cmd command = ELF_C_READ_MMAP;
    for (Elf *member; !error && (member = elf_begin(file, command, archive));) {
        const Elf_Arhdr *header = elf_getarhdr(member);
        if (header && elf_kind(member) == ELF_K_ELF)
            error = read_elf(reader, member, arena_printf(reader->arena, "%s(%s)", path, header->ar_name));
        command = elf_next(member);
        elf_end(member);
    }
    return error;
}

const char *object_read(Arena *arena, const char *path, ObjectFilter filter, ObjectVec *objects) {
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return strerror(errno);
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(file, ELF_C_READ_MMAP, NULL);
    Reader reader = {arena, filter, objects};
    const char *error = "it is not an ELF file or an archive";
    if (elf_kind(elf) == ELF_K_ELF)
        error = read_elf(&reader, elf, path);
    else if (elf_kind(elf) == ELF_K_AR)
        error = read_archive(&reader, file, elf, path);
    elf_end(elf);
    close(file);
    return error;
}

const Section *object_section(const Object *object, const char *name) {
    vec_each(section, &object->sections)
        if (strcmp(section->name, name) == 0)
            return section;
    return NULL;
}

const char *object_loader_name(const Object *object, const char *pattern) {
    const Section *names = object_section(object, DYNAMIC_NAMES);
    for (size_t at = 0; names && at < names->bytes.size; at += strlen(names->bytes.data + at) + 1)
        if (text_matches(names->bytes.data + at, pattern))
            return names->bytes.data + at;
    return NULL;
}
