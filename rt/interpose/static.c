/* Puts Ocelot's runtime in the place of NVIDIA's static one, in each program and library that has it. The file's symbol
 * table names the documented entry points. In memory, each becomes a jump to Ocelot's, before any constructor calls it.
 */
#include "common/fatbin/nvidia.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* movabs $target, %r11; jmp *%r11 */
typedef struct __attribute__((packed)) Jump {
    char load[2];
    void *target;
    char jump[3];
} Jump;

typedef struct SymbolTable {
    const Elf64_Sym *first, *end;
    Bytes names;
} SymbolTable;

#define each_symbol(symbol, table) for (const Elf64_Sym *symbol = (table)->first; symbol < (table)->end; symbol++)

/* The loader reads no section, so a file that runs may have any nonsense in their place. */
static bool holds(Bytes file, uint64_t offset, uint64_t size) {
    return offset <= file.size && size <= file.size - offset;
}

static SymbolTable find_symbols(Bytes file) {
    const Elf64_Ehdr *header = (const void *)file.data;
    if (!holds(file, 0, sizeof *header) || !holds(file, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return (SymbolTable){0};
    const Elf64_Shdr *sections = (const void *)(file.data + header->e_shoff);
    for (const Elf64_Shdr *table = sections; table < sections + header->e_shnum; table++) {
        if (table->sh_type != SHT_SYMTAB || table->sh_link >= header->e_shnum)
            continue;
        const Elf64_Shdr *names = &sections[table->sh_link];
        if (!holds(file, table->sh_offset, table->sh_size) || !holds(file, names->sh_offset, names->sh_size) ||
            !names->sh_size || file.data[names->sh_offset + names->sh_size - 1])
            continue;
        size_t count = table->sh_size / sizeof(Elf64_Sym);
        const Elf64_Sym *first = (const void *)(file.data + table->sh_offset);
        return (SymbolTable){first, first + count, {file.data + names->sh_offset, names->sh_size}};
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
    each_symbol(symbol, table) if (starts_with(function_name(table, symbol), prefix)) return true;
    return false;
}

/* Each version is known by a call that the next one dropped. */
static const char *version_of(const SymbolTable *table) {
    if (defines(table, "__cudaRegisterTexture") && defines(table, "cudaBindTextureToMipmappedArray"))
        return "libcudart.so.11.0";
    return defines(table, "cudaGetDeviceProperties_v2") ? "libcudart.so.12" : "libcudart.so.13";
}

/* NULL for a function of the program's own. Only the calls that CUDA has changed have versions. */
static void *counterpart(void *runtime, const char *name, const char *version) {
    if (!starts_with(name, "cuda") && !starts_with(name, "__cuda"))
        return NULL;
    return dlvsym(runtime, name, version) ?: dlsym(runtime, name);
}

/* A very short function has room only if padding follows it. */
static bool has_room(const SymbolTable *table, const Elf64_Sym *function) {
    if (function->st_size >= sizeof(Jump))
        return true;
    each_symbol(symbol, table) if (symbol->st_value > function->st_value &&
                                   symbol->st_value < function->st_value + sizeof(Jump) &&
                                   symbol->st_shndx == function->st_shndx) return false;
    return true;
}

/* Returns NULL, or why it has changed nothing. */
static const char *redirect(const SymbolTable *table, uintptr_t base) {
    /* This also runs the runtime's constructors, which might otherwise come after the file's. */
    void *runtime = dlopen("libocelot.so.0", RTLD_NOW | RTLD_NOLOAD);
    if (!runtime)
        return "libocelot.so is not loaded";
    const char *version = version_of(table);
    uintptr_t low = UINTPTR_MAX, high = 0;
    each_symbol(symbol, table) {
        if (!counterpart(runtime, function_name(table, symbol), version))
            continue;
        if (!has_room(table, symbol))
            return "one of its functions is too short";
        uintptr_t start = base + symbol->st_value, end = start + sizeof(Jump);
        low = start < low ? start : low;
        high = end > high ? end : high;
    }
    if (!high)
        return "its entry points have no symbols";
    low -= low % (uintptr_t)getpagesize();
    /* The pages stay executable, since a system that forbids this would not let them become so again. */
    /* NOLINTNEXTLINE(clang-analyzer-security.MmapWriteExec) */
    if (mprotect((void *)low, high - low, PROT_READ | PROT_WRITE | PROT_EXEC) != 0)
        return strerror(errno);
    each_symbol(symbol, table) {
        void *target = counterpart(runtime, function_name(table, symbol), version);
        if (target)
            *(Jump *)(base + symbol->st_value) = (Jump){{0x49, (char)0xBB}, target, {0x41, (char)0xFF, (char)0xE3}};
    }
    mprotect((void *)low, high - low, PROT_READ | PROT_EXEC);
    return NULL;
}

static void replace_runtime(const char *path, const char *name, uintptr_t base) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return;
    struct stat status;
    size_t size = fstat(descriptor, &status) == 0 ? (size_t)status.st_size : 0;
    char *file = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : MAP_FAILED;
    close(descriptor);
    if (file == MAP_FAILED)
        return;
    SymbolTable table = find_symbols((Bytes){file, size});
    if (defines(&table, STATIC_RUNTIME_PREFIX)) {
        const char *error = redirect(&table, base);
        if (error)
            fprintf(stderr, "ocelot: cannot replace NVIDIA's static runtime in '%s': %s\n", name, error);
        dlerror(); /* The program's next dlerror() should not speak of the names that were not found. */
    }
    munmap(file, size);
}

/* The start-up code of every library calls this before its constructors, for the sake of gprof. Nothing else is told of
 * a library at that moment but an auditor, and having one makes the loader short of room for thread variables. */
__attribute__((visibility("default"))) void __gmon_start__(void) { /* NOLINT(bugprone-reserved-identifier) */
    int saved = errno;
    Dl_info info;
    struct link_map *map;
    if (dladdr1(__builtin_return_address(0), &info, (void **)&map, RTLD_DL_LINKMAP) && *map->l_name)
        replace_runtime(map->l_name, map->l_name, map->l_addr);
    errno = saved;
}

/* A program's constructors come after those of all libraries. */
__attribute__((constructor)) static void replace_in_program(void) {
    int saved = errno;
    /* There is no interpreter if the loader itself was run, with the program as its argument. */
    const char *path = getauxval(AT_BASE) ? "/proc/self/exe" : (const char *)getauxval(AT_EXECFN);
    replace_runtime(path, program_invocation_name, _r_debug.r_map->l_addr);
    errno = saved;
}
