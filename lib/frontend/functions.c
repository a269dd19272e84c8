/* Functions, labels, and the lists of targets for indirect branches and calls. */
#include "frontend/parse.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_NUMBERED_NAMES = 1 << 20, MAX_EXTENT = 1 << 16 };

void begin_signature(Parser *p, bool is_kernel) {
    p->signature = arena_new(p->arena, PtxFunction);
    p->signature->is_kernel = is_kernel;
    p->params = &p->signature->results;
    p->specifiers = (PtxSymbol){0};
    open_scope(p);
}

void abandon_signature(Parser *p) {
    if (p->signature)
        close_scope(p);
    p->signature = NULL;
}

void abandon_function(Parser *p) {
    p->scope = p->module_scope;
    p->signature = p->function = NULL;
}

void name_function(Parser *p, PtxLinkage linkage, Loc loc, const char *name) {
    PtxSymbol *symbol = p->signature->symbol = new_symbol(p, PTX_SYMBOL_FUNCTION, loc, name);
    symbol->linkage = linkage;
    symbol->function = p->signature;
    p->params = &p->signature->params;
}

/* No launch comes near MAX_EXTENT, so a larger bound means the same. */
static uint32_t read_bound(Parser *p, PtxOperand *value, uint64_t least, const char *what) {
    return (uint32_t)min_size(bounded_integer(p, value, least, UINT32_MAX, what), MAX_EXTENT);
}

static void read_extents(Parser *p, uint32_t extents[3], const PtxOperand *values) {
    for (size_t i = 0; i < 3; i++)
        extents[i] = i < values->items.count ? read_bound(p, values->items.items[i], 1, "an extent") : 1;
}

void add_function_directive(Parser *p, Loc loc, const char *word, PtxOperand *values) {
    PtxFunction *function = p->signature;
    uint32_t *const extents[] = {function->max_block, function->required_block, function->required_cluster};
    uint32_t *const limits[] = {&function->max_cluster_blocks, &function->max_registers,
                                &function->min_resident_blocks};
    int limit = ptx_word_index("maxclusterrank|maxnreg|minnctapersm", word);
    int shape = ptx_word_index("maxntid|reqntid|reqnctapercluster", word);
    bool is_flag = ptx_word_index("noreturn|explicitcluster|blocksareclusters", word) >= 0;
    bool is_hint = limit >= 0 || ptx_word_index("maxnctapersm|abi_preserve|abi_preserve_control", word) >= 0;
    size_t count = values ? values->items.count : 0;
    if (shape < 0 && !is_flag && !is_hint)
        parse_error(p, loc, "unknown directive '.%s'", word);
    else if (is_flag ? count != 0 : count < 1 || count > (is_hint ? 1 : 3))
        parse_error(p, loc, "wrong number of values for '.%s'", word);
    else if (shape >= 0 && !function->is_kernel)
        parse_error(p, loc, "'.%s' is only for kernels", word);
    else if (shape >= 0 && values)
        read_extents(p, extents[shape], values);
    else if (limit >= 0 && values)
        *limits[limit] = read_bound(p, values->items.items[0], limit == 0, "a limit");
    function->needs_cluster |= strcmp(word, "explicitcluster") == 0;
    function->grid_counts_clusters |= strcmp(word, "blocksareclusters") == 0;
}

static bool are_alike(const PtxSymbolVec *a, const PtxSymbolVec *b) {
    for (size_t i = 0; a->count == b->count && i < a->count; i++)
        if (a->items[i]->size != b->items[i]->size || ptx_is_aggregate(a->items[i]) != ptx_is_aggregate(b->items[i]))
            return false;
    return a->count == b->count;
}

bool ptx_is_aggregate(const PtxSymbol *parameter) {
    return parameter->is_array || parameter->vector_length > 1;
}

bool ptx_signatures_match(const PtxFunction *a, const PtxFunction *b) {
    return a->is_kernel == b->is_kernel && are_alike(&a->results, &b->results) && are_alike(&a->params, &b->params);
}

static void redeclare(Parser *p, PtxSymbol *earlier, PtxFunction *function) {
    const PtxSymbol *symbol = function->symbol;
    if (function->has_body && (earlier->function->has_body || earlier->aliasee)) {
        parse_error(p, symbol->loc, "'%s' is already defined", symbol->name);
    } else if (!ptx_signatures_match(earlier->function, function)) {
        parse_error(p, symbol->loc, "'%s' does not match its earlier declaration", symbol->name);
    } else if (function->has_body) {
        earlier->function = function;
        earlier->loc = symbol->loc;
        if (symbol->linkage != PTX_INTERNAL || earlier->linkage == PTX_EXTERN)
            earlier->linkage = symbol->linkage;
        function->symbol = earlier;
    }
}

static void declare_function(Parser *p) {
    PtxFunction *function = p->signature;
    Scope *parameters = p->scope;
    p->scope = p->module_scope;
    PtxSymbol *earlier = string_map_get(&p->scope->names, function->symbol->name);
    if (earlier && earlier->kind == PTX_SYMBOL_FUNCTION)
        redeclare(p, earlier, function);
    else
        declare(p, function->symbol);
    p->scope = parameters;
    p->signature = NULL;
}

void begin_body(Parser *p) {
    p->function = p->signature;
    p->function->has_body = true;
    p->function->is_skimmed = p->unskimmed && !string_map_get(p->unskimmed, p->function->symbol->name);
    if (p->function->symbol->linkage == PTX_EXTERN)
        parse_error(p, p->function->symbol->loc, "an '.extern' function cannot have a body");
    declare_function(p);
    p->position = (PtxPosition){0};
}

void end_body(Parser *p) {
    abandon_signature(p);
    close_scope(p);
    abandon_function(p);
}

/* Even from inside a body, where inline assembly puts it, this declares the function at module scope. */
void end_declaration(Parser *p) {
    declare_function(p);
    close_scope(p);
}

/* The nvcc of CUDA 3 and 4 writes no semicolon after the declaration of a device function. */
void end_open_declaration(Parser *p, Loc next, bool has_semicolon) {
    if (p->signature->is_kernel && !has_semicolon)
        parse_error(p, next, "expected the body of '%s', or ';'", p->signature->symbol->name);
    end_declaration(p);
}

static PtxSymbol *resolve_function(Parser *p, PtxOperand *name) {
    if (!resolve_name(p, name))
        return NULL;
    if (name->symbol && name->symbol->kind == PTX_SYMBOL_FUNCTION && !name->symbol->function->is_kernel)
        return name->symbol;
    parse_error(p, name->loc, "expected a device function");
    return NULL;
}

void add_alias(Parser *p, PtxOperand *alias, PtxOperand *aliasee) {
    PtxSymbol *from = resolve_function(p, alias), *to = resolve_function(p, aliasee);
    if (!from || !to)
        return;
    if (from->function->has_body || from->aliasee)
        parse_error(p, alias->loc, "'%s' is already defined", from->name);
    else if (from == to || to->aliasee)
        parse_error(p, aliasee->loc, "'%s' is itself an alias", to->name);
    else if (!ptx_signatures_match(from->function, to->function))
        parse_error(p, alias->loc, "the parameters of '%s' and '%s' differ", from->name, to->name);
    else
        from->aliasee = to;
}

static PtxSymbol *declare_label(Parser *p, PtxSymbolKind kind, Loc loc, const char *name) {
    PtxSymbol *symbol = new_symbol(p, kind, loc, name);
    declare(p, symbol);
    return symbol;
}

void add_label(Parser *p, Loc loc, const char *name) {
    PtxStatement statement = {.label = declare_label(p, PTX_SYMBOL_LABEL, loc, name), .loc = loc};
    vec_push(p->arena, &p->function->body, statement);
}

void add_pragma(Parser *p, const char *text) {
    if (!p->function || !p->function->body.count || strcmp(text, "nounroll") != 0)
        return;
    PtxSymbol *label = p->function->body.items[p->function->body.count - 1].label;
    if (label)
        label->forbids_unrolling = true;
}

void add_prototype(Parser *p, Loc loc, const char *name) {
    PtxFunction *signature = p->signature;
    abandon_signature(p);
    declare_label(p, PTX_SYMBOL_PROTOTYPE, loc, name)->function = signature;
}

void add_branch_targets(Parser *p, Loc loc, const char *name, PtxOperand *labels) {
    declare_label(p, PTX_SYMBOL_BRANCH_TARGETS, loc, name)->targets = labels->items;
    vec_each(label, &labels->items)
        resolve_label_later(p, *label);
}

void add_call_targets(Parser *p, Loc loc, const char *name, PtxOperand *functions) {
    PtxFunction *signature = NULL;
    vec_each(item, &functions->items) {
        const PtxSymbol *target = resolve_function(p, *item);
        if (target && signature && !ptx_signatures_match(signature, target->function))
            parse_error(p, (*item)->loc, "the parameters of '%s' differ from those of the first target", target->name);
        else if (target && !signature)
            signature = target->function;
    }
    declare_label(p, signature ? PTX_SYMBOL_PROTOTYPE : PTX_SYMBOL_ERROR, loc, name)->function = signature;
}

PtxOperand *append_numbered_names(Parser *p, PtxOperand *list, Loc loc, const char *prefix, PtxOperand *count) {
    uint64_t end = bounded_integer(p, count, 1, MAX_NUMBERED_NAMES, "a count");
    p->numbered_names += end;
    if (p->numbered_names > MAX_NUMBERED_NAMES) {
        parse_error(p, loc, "the file's lists of targets are too long");
        end = 1;
    }
    for (uint64_t i = 0; i < end; i++)
        list = append_item(p, list, name_expression(p, loc, arena_printf(p->arena, "%s%" PRIu64, prefix, i)));
    return list;
}
