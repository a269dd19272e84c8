/* Puts Ocelot's runtime in the place of NVIDIA's static one, in each program and library that has it. The file's symbol
 * table names the documented entry points. In memory, each becomes a jump to Ocelot's, before any constructor calls it.
 */
#include "interpose/static.h"

#include "common/fatbin/nvidia.h"

#include <elf.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* movabs $target, %r11; jmp *%r11 */
typedef struct __attribute__((packed)) Jump {
    char load[2];
    uintptr_t target;
    char jump[3];
} Jump;

typedef struct SymbolTable {
    const Elf64_Sym *first, *end;
    Bytes names;
    const Elf64_Versym *versions; /* Of dynamic symbols. */
} SymbolTable;

enum { OLDEST = 11, NEWEST = 13 };
enum { NOT_DEFAULT_VERSION = 0x8000 };

/* What libocelot.so calls each older version's form of a changed call. */
static const struct {
    const char *name, *forms[NEWEST - OLDEST];
} changes[] = {
#define FORM_11(name) "ocelot_cudart11_" name
#define FORM_12(name) "ocelot_cudart12_" name
#define FORM_13(name) name
#define ROW_plain(name, in_11, in_12) {name, {FORM_##in_11(name), FORM_##in_12(name)}},
#define ROW_ptsz(name, in_11, in_12) ROW_plain(name, in_11, in_12) ROW_plain(name "_ptsz", in_11, in_12)
#define CHANGED(name, suffix, in_11, in_12, how) ROW_##suffix(#name, in_11, in_12)
#include "common/fatbin/changed_calls.def"
};

#define each_symbol(symbol, table) for (const Elf64_Sym *symbol = (table)->first; symbol < (table)->end; symbol++)

/* The loader reads no section, so a file that runs may have any nonsense in their place. */
static bool holds(Bytes file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset;
}

static SymbolTable find_symbols(Bytes file, Elf64_Word type) {
    const Elf64_Ehdr *header = (const void *)file.data;
    if (!holds(file, 0, sizeof *header) || !holds(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return (SymbolTable){0};
    const Elf64_Shdr *sections = (const void *)(file.data + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != type || table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[table->sh_link];
        if (!holds(file, table->sh_offset, table->sh_size) || !holds(file, names->sh_offset, names->sh_size) ||
            !names->sh_size || file.data[names->sh_offset + names->sh_size - 1])
            continue;
        size_t count = table->sh_size / sizeof(Elf64_Sym);
        const Elf64_Sym *first = (const void *)(file.data + table->sh_offset);
        const Elf64_Versym *versions = NULL;
        for (const Elf64_Shdr *other = sections; other < sections + header->e_shnum; other++)
            if (other->sh_type == SHT_GNU_versym && sections + other->sh_link == table)
                versions = (const void *)(file.data + other->sh_offset);
        return (SymbolTable){first, first + count, {file.data + names->sh_offset, names->sh_size}, versions};
    }
    return (SymbolTable){0};
}

/* Empty unless the symbol defines a function. */
static const char *function_name(const SymbolTable *table, const Elf64_Sym *symbol) {
    bool is_function = ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_shndx != SHN_UNDEF;
    return is_function && symbol->st_name < table->names.size ? table->names.data + symbol->st_name : "";
}

static bool starts_with(const char *name, const char *prefix) {
    return strncmp(name, prefix, strlen(prefix)) == 0;
}

static bool defines(const SymbolTable *table, const char *prefix) {
    each_symbol(symbol, table)
        if (starts_with(function_name(table, symbol), prefix))
            return true;
    return false;
}

/* Each version is known by a call that the next one dropped. */
static unsigned version_of(const SymbolTable *table) {
    if (defines(table, "__cudaRegisterTexture") && defines(table, "cudaBindTextureToMipmappedArray"))
        return 11;
    return defines(table, "cudaGetDeviceProperties_v2") ? 12 : 13;
}

static const char *form_name(const char *name, unsigned version) {
    for (size_t i = 0; version < NEWEST && i < COUNT_OF(changes); i++)
        if (strcmp(changes[i].name, name) == 0)
            return changes[i].forms[version - OLDEST];
    return name;
}

/* NULL for a function of the program's own. The runtime may not be relocated yet, so dlsym() cannot be asked. */
static const Elf64_Sym *counterpart(const SymbolTable *exports, const char *name, unsigned version) {
    if (!starts_with(name, "cuda") && !starts_with(name, "__cuda"))
        return NULL;
    name = form_name(name, version);
    each_symbol(symbol, exports) {
        bool is_default = !exports->versions || !(exports->versions[symbol - exports->first] & NOT_DEFAULT_VERSION);
        if (is_default && strcmp(function_name(exports, symbol), name) == 0)
            return symbol;
    }
    return NULL;
}

/* A very short function has room only if padding follows it. */
static bool has_room(const SymbolTable *table, const Elf64_Sym *function) {
    if (function->st_size >= sizeof(Jump))
        return true;
    each_symbol(symbol, table)
        if (symbol->st_value > function->st_value && symbol->st_value < function->st_value + sizeof(Jump) &&
            symbol->st_shndx == function->st_shndx)
            return false;
    return true;
}

bool has_static_runtime(const LoadedFile *file) {
    SymbolTable table = find_symbols(file->bytes, SHT_SYMTAB);
    return defines(&table, STATIC_RUNTIME_PREFIX);
}

const char *replace_static_runtime(const LoadedFile *file, const LoadedFile *runtime) {
    SymbolTable symbols = find_symbols(file->bytes, SHT_SYMTAB), exports = find_symbols(runtime->bytes, SHT_DYNSYM);
    if (!exports.first)
        return "libocelot.so cannot be read";
    unsigned version = version_of(&symbols);
    uintptr_t low = UINTPTR_MAX, high = 0;
    each_symbol(symbol, &symbols) {
        if (!counterpart(&exports, function_name(&symbols, symbol), version))
            continue;
        if (!has_room(&symbols, symbol))
            return "one of its functions is too short";
        uintptr_t start = file->base + symbol->st_value, end = start + sizeof(Jump);
        low = start < low ? start : low;
        high = end > high ? end : high;
    }
    if (!high)
        return "its entry points have no symbols";
    low -= low % (uintptr_t)getpagesize();
    /* The pages stay executable, since a system that forbids this would not let them become so again. */
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
    if (mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return "the system does not let its code be changed";
    each_symbol(symbol, &symbols) {
        const Elf64_Sym *target = counterpart(&exports, function_name(&symbols, symbol), version);
        if (target)
            *(Jump *)(file->base + symbol->st_value) =
                (Jump){{0x49, (char)0xBB}, runtime->base + target->st_value, {0x41, (char)0xFF, (char)0xE3}};
    }
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return NULL;
}
