/* ELF files and archives of them, through libelf. */
#ifndef OCELOT_COMMON_OBJECT_OBJECT_H
#define OCELOT_COMMON_OBJECT_OBJECT_H

#include "common/support/diag.h"
#include "common/support/vec.h"

typedef struct Section {
    const char *name;
    uint64_t address; /* 0 unless it is loaded and the file is linked. */
    Bytes bytes;
} Section;

typedef struct Symbol {
    const char *name;
    bool is_defined;
    uint64_t address;
} Symbol;

typedef struct Object {
    const char *name;      /* A member's is "archive(member)". */
    Vec(Section) sections; /* Those that were asked for. */
    Vec(Symbol) symbols;
} Object;

typedef Vec(Object) ObjectVec;

/* Shell patterns, as for text_matches(). Only what they match is copied out of the file. */
typedef struct ObjectFilter {
    const char *sections, *symbols;
} ObjectFilter;

/* Appends the file, or each ELF member of an archive. Returns NULL, or why the file cannot be read. */
const char *object_read(Arena *arena, const char *path, ObjectFilter filter, ObjectVec *objects);

const Section *object_section(const Object *object, const char *name);

#define DYNAMIC_NAMES ".dynstr"

/* The first library or symbol in that section that matches, or NULL. */
const char *object_loader_name(const Object *object, const char *pattern);

#endif
