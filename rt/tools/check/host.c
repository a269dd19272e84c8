/* Finds the line of the host program that made a CUDA call. */
#include "support/demangle.h"
#include "support/text.h"
#include "tools/check/checker.h"

#include <dlfcn.h>
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <errno.h>
#include <execinfo.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Frames of the runtime and the tools, which come first. */
enum { MAX_OWN_FRAMES = 24 };

static bool is_own(const void *address) {
    Dl_info info;
    return dladdr(address, &info) && text_matches(info.dli_fname, "*libocelot.so* *libocelot-tools.so*");
}

/* The first is in the function that the program called. */
HostStack host_stack(void) {
    static Arena arena;
    static Map own; /* To 1 or 2. Asking the loader is slow. */
    void *frames[MAX_OWN_FRAMES + HOST_FRAMES];
    int count = backtrace(frames, COUNT_OF(frames)), first = 0;
    for (; first + 1 < count; first++) {
        if (!map_get(&own, frames[first + 1]))
            map_put(&arena, &own, frames[first + 1], (void *)(uintptr_t)(1 + is_own(frames[first + 1])));
        if (map_get(&own, frames[first + 1]) == (void *)1)
            break;
    }
    HostStack stack = {.count = (int)min_size((size_t)(count - first), HOST_FRAMES)};
    memcpy((void *)stack.frames, (void *)(frames + first), (size_t)stack.count * sizeof *frames);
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

/* Goes from the innermost inlined call outwards. */
static bool find_users_line(Dwfl_Module *module, Dwarf_Addr address, HostPlace *place) {
    int line = 0;
    Dwarf_Addr bias;
    Dwarf_Die *unit = unit_holding(module, address, &bias), *innermost = NULL, *scopes = NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    const char *file = row && dwarf_lineno(row, &line) == 0 ? dwarf_linesrc(row, NULL, NULL) : NULL;
    Dwarf_Files *files;
    int count = 0;
    if (unit && dwarf_getsrcfiles(unit, &files, NULL) == 0 && dwarf_getscopes(unit, address - bias, &innermost) > 0)
        count = dwarf_getscopes_die(innermost, &scopes);
    for (int i = 0; i < count && !is_users(file); i++) {
        if (dwarf_tag(&scopes[i]) != DW_TAG_inlined_subroutine)
            continue;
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

HostPlace host_place(Arena *arena, const HostStack *stack) {
    Dwfl *process = this_process();
    HostPlace place = {.file = program_invocation_name};
    int caller = 1;
    for (int i = 1; i < stack->count && !place.line; i++) {
        Dwfl_Module *module = dwfl_addrmodule(process, call_address(stack, i));
        if (module && find_users_line(module, call_address(stack, i), &place))
            caller = i;
    }
    const char *function = caller < stack->count ? function_at(process, call_address(stack, caller)) : NULL;
    const char *call = stack->count ? function_at(process, call_address(stack, 0)) : NULL;
    place.file = arena_strdup(arena, place.file);
    place.function = function ? demangle(arena, arena_strdup(arena, function)) : NULL;
    place.call = call && text_matches(call, "cu[A-Z]* cuda[A-Z]*") ? arena_strdup(arena, call) : NULL;
    return place;
}
