/* Resolves symbols across units, and finds what each kernel can reach. */
#include "translate/translator.h"

#include "common/support/text.h"

Entity *entity_of(const Translator *t, const PtxSymbol *symbol) {
    return map_get(&t->entity_of_symbol, symbol);
}

bool is_kernel(const Entity *entity) {
    return entity->is_defined && entity->symbol->function && entity->symbol->function->is_kernel;
}

/* PTX names have no dots, so these clash with nothing that LLVM, libc or Ocelot names. */
const char *ir_name_of(Translator *t, const Entity *entity) {
    return arena_printf(t->arena, "ptx.%s", entity->symbol->name);
}

static bool is_definition(const PtxSymbol *symbol) {
    return symbol->function ? symbol->function->has_body || symbol->aliasee : symbol->linkage != PTX_EXTERN;
}

static bool is_stronger(const PtxSymbol *a, const PtxSymbol *b) {
    if (a->linkage == PTX_COMMON && b->linkage == PTX_COMMON)
        return a->size != b->size ? a->size > b->size : a->has_initializer;
    return a->linkage > b->linkage;
}

static bool are_compatible(const PtxSymbol *a, const PtxSymbol *b) {
    return a->kind == b->kind && a->space == b->space &&
           (!a->function || ptx_signatures_match(a->function, b->function));
}

static void merge(Translator *t, Entity *entity, const PtxSymbol *symbol, uint32_t unit) {
    const PtxSymbol *earlier = entity->symbol;
    bool is_repeated = entity->is_defined && is_definition(symbol) && symbol->linkage == PTX_VISIBLE &&
                       earlier->linkage == PTX_VISIBLE;
    if (is_repeated || !are_compatible(earlier, symbol)) {
        diag_error(t->diag, symbol->loc, "'%s' %s", symbol->name,
                   is_repeated ? "is defined twice" : "is declared differently in another file");
        diag_note(t->diag, earlier->loc, "the other one is here");
    } else if (is_definition(symbol) && (!entity->is_defined || is_stronger(symbol, earlier))) {
        *entity = (Entity){.symbol = symbol, .unit = unit, .is_defined = true};
    }
}

static void add_symbol(Translator *t, StringMap *public_entities, const PtxSymbol *symbol, uint32_t unit) {
    bool is_public = symbol->linkage != PTX_INTERNAL || !is_definition(symbol);
    /* Each declaration of dynamic shared memory has an alignment of its own. */
    if (symbol->space == PTX_SHARED && symbol->linkage == PTX_EXTERN && !symbol->size)
        is_public = false;
    Entity *entity = is_public ? string_map_get(public_entities, symbol->name) : NULL;
    if (entity) {
        merge(t, entity, symbol, unit);
    } else {
        entity = arena_clone(t->arena, Entity,
                             &(Entity){.symbol = symbol, .unit = unit, .is_defined = is_definition(symbol)});
        vec_push(t->arena, &t->entities, entity);
    }
    if (is_public)
        string_map_put(t->arena, public_entities, symbol->name, entity);
    map_put(t->arena, &t->entity_of_symbol, symbol, entity);
}

/* Points every use of an alias at its function. */
static void resolve_aliases(Translator *t, const PtxModule *unit) {
    vec_each(symbol, &unit->symbols) {
        Entity *entity = entity_of(t, *symbol);
        if (!entity->symbol->aliasee)
            continue;
        entity->is_defined = false;
        map_put(t->arena, &t->entity_of_symbol, *symbol, entity_of(t, entity->symbol->aliasee));
    }
}

static void visit(Translator *t, Entity *kernel, Entity *entity) {
    if (entity->last_visitor == kernel || (entity != kernel && is_kernel(entity)))
        return;
    entity->last_visitor = kernel;
    vec_push(t->arena, &kernel->reach, entity);
}

static void visit_uses(Translator *t, Entity *kernel, size_t first) {
    for (size_t i = first; i < kernel->reach.count; i++)
        vec_each(used, &kernel->reach.items[i]->symbol->uses)
            visit(t, kernel, entity_of(t, *used));
}

static bool calls_indirectly(const Entity *kernel) {
    vec_each(reached, &kernel->reach)
        if ((*reached)->symbol->function && (*reached)->symbol->function->calls_indirectly)
            return true;
    return false;
}

/* A pointer may come from another kernel. What only such a pointer reaches gets shared memory, but does not disable
 * the kernel, so it is left out of `reach` in the end. */
static void find_reach(Translator *t, Entity *kernel, const EntityVec *address_taken) {
    visit(t, kernel, kernel);
    visit_uses(t, kernel, 0);
    size_t named = kernel->reach.count;
    if (calls_indirectly(kernel)) {
        vec_each(function, address_taken)
            visit(t, kernel, *function);
        visit_uses(t, kernel, named);
    }
    vec_each(reached, &kernel->reach)
        if ((*reached)->symbol->space == PTX_SHARED || (*reached)->symbol->function)
            vec_push(t->arena, &(*reached)->kernels, kernel);
    kernel->reach.count = named;
}

void link_units(Translator *t) {
    StringMap public_entities = {0};
    EntityVec address_taken = {0};
    for (uint32_t unit = 0; unit < t->unit_count; unit++)
        vec_each(symbol, &t->units[unit]->symbols)
            add_symbol(t, &public_entities, *symbol, unit);
    for (uint32_t unit = 0; unit < t->unit_count; unit++) {
        resolve_aliases(t, t->units[unit]);
        vec_each(symbol, &t->units[unit]->symbols)
            if ((*symbol)->function && (*symbol)->is_address_taken)
                vec_push(t->arena, &address_taken, entity_of(t, *symbol));
    }
    vec_each(entity, &t->entities) {
        const PtxSymbol *symbol = (*entity)->symbol;
        if (symbol->function && !symbol->aliasee && is_system_function(symbol->function))
            (*entity)->is_defined = true;
    }
    vec_each(entity, &t->entities)
        if (is_kernel(*entity))
            find_reach(t, *entity, &address_taken);
}

Entity *usable_entity(Translator *t, const PtxSymbol *symbol) {
    Entity *entity = entity_of(t, symbol);
    if (ptx_is_image_reference(symbol))
        unsupported(t, "'%s' has no memory, and so no address that could be used here", symbol->name);
    else if (entity->is_defined || symbol->space == PTX_SHARED)
        return entity;
    else if (symbol->function && text_matches(symbol->name, "__cudaCDP* cuda*"))
        unsupported(t, "'%s' is not supported in device code", symbol->name);
    else
        unsupported(t, "undefined %s '%s'", symbol->function ? "function" : "variable", symbol->name);
    return NULL;
}
