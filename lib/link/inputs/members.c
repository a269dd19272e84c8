#include "link/inputs/survey.h"

#include "common/fatbin/libraries.h"
#include "common/fatbin/nvidia.h"
#include "common/support/map.h"
#include "common/support/text.h"
#include "common/system/process.h"
#include "frontend/module.h"

typedef struct Resolver {
    Arena *arena;
    StringMap defined; /* Names, to their symbols. */
    StringVec needed;  /* Some may have been defined since. */
    UnitVec members;   /* Those that the link has not taken, each named by its wrapper's symbol. */
} Resolver;

static bool is_definition(const PtxSymbol *symbol) {
    return symbol->linkage > PTX_EXTERN;
}

static void take(Resolver *resolver, const PtxModule *module) {
    vec_each(item, &module->symbols) {
        PtxSymbol *symbol = *item;
        if (is_definition(symbol))
            string_map_put(resolver->arena, &resolver->defined, symbol->name, symbol);
        else if (symbol->linkage == PTX_EXTERN && symbol->space != PTX_SHARED)
            vec_push(resolver->arena, &resolver->needed, symbol->name);
    }
}

static const char *wrapper_symbol(const Object *member) {
    vec_each(symbol, &member->symbols)
        if (symbol->is_defined)
            return symbol->name;
    return NULL;
}

/* libelf refuses a thin archive, which only names its members' files. */
static void read_members(Arena *arena, const char *archive, ObjectVec *objects) {
    ObjectFilter filter = {RELOCATABLE_SECTION, WRAPPER_PREFIX "*"};
    StringVec command = STRINGS(llvm_tool(arena, "llvm-ar"), "t", archive);
    Bytes list;
    if (!object_read(arena, archive, filter, objects) || process_run(arena, &(Diag){0}, NULL, &command, &list) != 0)
        return;
    StringVec files = text_split(arena, list.data, "\n");
    vec_each(file, &files)
        object_read(arena, *file, filter, objects);
}

/* A member that cannot be read is passed over: the symbol that it may define is then reported as undefined. */
static void find_members(Resolver *resolver, const Survey *survey) {
    Arena *arena = resolver->arena;
    StringMap taken = {0};
    vec_each(symbol, &survey->program.symbols)
        string_map_put(arena, &taken, symbol->name, symbol);
    ObjectVec objects = {0};
    vec_each(archive, &survey->archives)
        if (identify_library(arena, *archive).kind == LIBRARY_OTHER)
            read_members(arena, *archive, &objects);
    vec_each(object, &objects) {
        Unit member = {.source.name = wrapper_symbol(object)};
        const Section *code = object_section(object, RELOCATABLE_SECTION);
        if (code && member.source.name && !string_map_get(&taken, member.source.name) &&
            !nvidia_fatbin_ptx(arena, code->bytes, survey->capability, &member.source.text) && member.source.text.data)
            vec_push(arena, &resolver->members, member);
    }
    parse_units(arena, &(Diag){0}, resolver->members.items, resolver->members.count);
}

/* Maps each name to the first member that defines it. */
static StringMap index_members(const Resolver *resolver) {
    StringMap index = {0};
    vec_each(member, &resolver->members) {
        if (!member->ptx)
            continue;
        vec_each(symbol, &member->ptx->symbols)
            if (is_definition(*symbol) && !string_map_get(&index, (*symbol)->name))
                string_map_put(resolver->arena, &index, (*symbol)->name, member);
    }
    return index;
}

bool request_device_members(Arena *arena, const Survey *survey, StringVec *command) {
    Resolver resolver = {.arena = arena};
    vec_each(unit, &survey->relocatable)
        take(&resolver, unit->ptx);
    if (resolver.needed.count == 0)
        return false;
    find_members(&resolver, survey);
    StringMap index = index_members(&resolver);

    size_t words = command->count;
    for (size_t i = 0; i < resolver.needed.count; i++) {
        const char *name = resolver.needed.items[i];
        const Unit *member = string_map_get(&resolver.defined, name) ? NULL : string_map_get(&index, name);
        if (!member)
            continue;
        const char *option = arena_printf(arena, "--undefined=%s", member->source.name);
        if (!strings_contain(command, option))
            vec_push(arena, command, option);
        take(&resolver, member->ptx);
    }
    return command->count > words;
}
