/* Finds the line of the host program that made a CUDA call. */
#include "common/support/demangle.h"
#include "common/support/text.h"
#include "tools/check/checker.h"
#include "tools/patterns.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Frames of the runtime and the tools, which come first. */
enum { MAX_OWN_FRAMES = 24 };

static bool is_own(const void *address) {
    Dl_info info;
    return dladdr(address, &info) && text_matches(info.dli_fname, "*libocelot.so* *libocelot-tools.so*");
}

typedef struct Backtrace {
    void *frames[MAX_OWN_FRAMES + HOST_FRAMES];
    int count;
} Backtrace;

static Backtrace take_backtrace(void) {
    Backtrace trace;
    trace.count = backtrace(trace.frames, COUNT_OF(trace.frames));
    return trace;
}

/* The first is in the function that the program called. */
static HostStack without_own_frames(const Backtrace *trace) {
    static Arena arena;
    static Map own; /* To 1 or 2. Asking the loader is slow. */
    int first = 0;
    for (; first + 1 < trace->count; first++) {
        const void *caller = trace->frames[first + 1];
        if (!map_get(&own, caller))
            map_put(&arena, &own, caller, (void *)(uintptr_t)(1 + is_own(caller)));
        if (map_get(&own, caller) == (void *)1)
            break;
    }
    HostStack stack = {.count = (int)min_size((size_t)(trace->count - first), HOST_FRAMES)};
    memcpy((void *)stack.frames, (const void *)(trace->frames + first), (size_t)stack.count * sizeof *stack.frames);
    return stack;
}

HostStack host_stack(void) {
    Backtrace trace = take_backtrace();
    return without_own_frames(&trace);
}

/* Each is kept once, by its hash, so that a loop of launches takes no memory. */
const void *launch_origin(void) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static Arena arena;
    static Map origins;
    Backtrace trace = take_backtrace();
    const void *key = (const void *)(XXH3_64bits((const void *)trace.frames, (size_t)trace.count * sizeof(void *)) | 1);
    pthread_mutex_lock(&lock);
    void *origin = map_get(&origins, key);
    if (!origin)
        map_put(&arena, &origins, key, origin = arena_copy(&arena, &trace, sizeof trace));
    pthread_mutex_unlock(&lock);
    return origin;
}

HostStack launch_stack(const void *origin, const char *kernel) {
    HostStack stack = origin ? without_own_frames(origin) : (HostStack){0};
    stack.kernel = kernel;
    return stack;
}

/* Only the debug information in the files themselves: libdw's own search may ask a server. */
static int find_no_other_file(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base, const char *file,
                              const char *link, GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum, (void)found;
    return -1;
}

static Dwfl *this_process(void) {
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_linux_proc_find_elf,
                                             .find_debuginfo = find_no_other_file};
    static Dwfl *process;
    if (!process)
        process = dwfl_begin(&callbacks);
    dwfl_report_begin(process);
    dwfl_linux_proc_report(process, getpid());
    dwfl_report_end(process, NULL, NULL);
    return process;
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word number = 0;
    dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
    return number;
}

/* nvcc's launch stubs lie in temporary files. */
static bool is_users(const char *file) {
    return file && !is_toolkit_file(file) && !text_matches(file, "*.cudafe1.*");
}

/* libdw's own search needs a table that clang leaves out. */
static Dwarf_Die *unit_holding(Dwfl_Module *module, Dwarf_Addr address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(module, unit, bias)) && dwarf_haspc(unit, address - *bias) <= 0)
        continue;
    return unit;
}

/* A launch goes through a host function that has the kernel's name, and the line of its definition. */
static bool is_stub(Arena *arena, Dwarf_Die *function, const char *kernel) {
    Dwarf_Attribute attribute;
    const char *symbol = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    const char *name = dwarf_diename(function);
    if (!kernel || !name || strstr(name, "__device_stub_"))
        return kernel && name;
    if (symbol)
        return strcmp(demangle(arena, symbol), kernel) == 0;
    return matches_function(arena, arena_copy(arena, name, strcspn(name, "<")), kernel);
}

/* Goes from the innermost inlined call outwards. `kernel` becomes NULL once its stub has been passed. */
static bool find_users_line(Arena *arena, Dwfl_Module *module, Dwarf_Addr address, const char **kernel,
                            HostPlace *place) {
    int line = 0;
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_holding(module, address, &bias), *innermost = NULL, *scopes = NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *file = row && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    Dwarf_Files *files;
    int count = 0;
    if (unit && dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address - bias, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        if (is_users(file) && !is_stub(arena, &scopes[i], *kernel))
            break;
        if (is_users(file) && !strstr(dwarf_diename(&scopes[i]), "__device_stub_"))
            *kernel = NULL;
        file = NULL;
        if (tag == DW_TAG_subprogram)
            break;
        file = dwarf_filesrc(files, number_of(&scopes[i], DW_AT_call_file), NULL, NULL);
        line = (int)number_of(&scopes[i], DW_AT_call_line);
    }
    free(innermost);
    free(scopes);
    if (is_users(file))
        *place = (HostPlace){file, .line = (uint32_t)line};
    return is_users(file);
}

/* A return address may already be on the next line. */
static Dwarf_Addr call_address(const HostStack *stack, int index) {
    return (uintptr_t)stack->frames[index] - 1;
}

static const char *function_at(Dwfl *process, Dwarf_Addr address) {
    Dwfl_Module *module = dwfl_addrmodule(process, address);
    return module ? dwfl_module_addrname(module, address) : NULL;
}

/* Without debug information, only their names tell the functions that nvcc puts around a launch. */
static int first_caller(Arena *arena, Dwfl *process, const HostStack *stack) {
    int caller = 1;
    for (; stack->kernel && caller + 1 < stack->count; caller++) {
        const char *name = demangle(arena, function_at(process, call_address(stack, caller)) ?: "");
        if (!text_matches(name, "*__device_stub_* *cudaLaunch*") && strcmp(name, stack->kernel) != 0)
            break;
    }
    return caller;
}

/* The source shows neither the version of the runtime, nor the suffix for per-thread default streams. */
static const char *name_in_source(Arena *arena, const char *symbol) {
    const char *start =
        text_matches(symbol, "ocelot_cudart[0-9][0-9]_*") ? symbol + strlen("ocelot_cudartNN_") : symbol;
    char *name = arena_copy(arena, start, strcspn(start, "@"));
    if (text_matches(name, "*_ptds *_ptsz"))
        *strrchr(name, '_') = '\0';
    return text_matches(name, "cu[A-Z]* cuda[A-Z]*") ? name : NULL;
}

HostPlace host_place(Arena *arena, const HostStack *stack) {
    Dwfl *process = this_process();
    HostPlace place = {.file = program_invocation_name};
    int caller = first_caller(arena, process, stack);
    const char *kernel = stack->kernel;
    for (int i = 1; i < stack->count && !place.line; i++) {
        Dwfl_Module *module = dwfl_addrmodule(process, call_address(stack, i));
        if (module && find_users_line(arena, module, call_address(stack, i), &kernel, &place))
            caller = i;
    }
    const char *function = caller < stack->count ? function_at(process, call_address(stack, caller)) : NULL;
    const char *call = stack->count ? function_at(process, call_address(stack, 0)) : NULL;
    place.file = arena_strdup(arena, place.file);
    place.function = function ? demangle(arena, arena_strdup(arena, function)) : NULL;
    place.call = call ? name_in_source(arena, call) : NULL;
    return place;
}
