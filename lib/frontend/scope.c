/* Scopes and names. */
#include "frontend/parse.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_INDEX_DIGITS = 10 };

typedef struct Family {
    PtxSymbol pattern;
    uint64_t count;
} Family;

typedef struct SpecialRegisters {
    const char *names, *type;
    unsigned vector_length, count;
} SpecialRegisters;

static const SpecialRegisters special_registers[] = {
    {"%tid %ntid %ctaid %nctaid %clusterid %nclusterid %cluster_ctaid %cluster_nctaid", "u32", 4, 0},
    {"%laneid %warpid %nwarpid %smid %nsmid %cluster_ctarank %cluster_nctarank", "u32", 1, 0},
    {"%lanemask_eq %lanemask_le %lanemask_lt %lanemask_ge %lanemask_gt", "u32", 1, 0},
    {"%clock %clock_hi %globaltimer_lo %globaltimer_hi %total_smem_size %aggr_smem_size %dynamic_smem_size", "u32", 1,
     0},
    {"%reserved_smem_offset_begin %reserved_smem_offset_end %reserved_smem_offset_cap", "b32", 1, 0},
    {"%gridid %clock64 %globaltimer %current_graph_exec", "u64", 1, 0},
    {"%pm0_64 %pm1_64 %pm2_64 %pm3_64 %pm4_64 %pm5_64 %pm6_64 %pm7_64", "u64", 1, 0},
    {"%is_explicit_cluster", "pred", 1, 0},
    {"%pm", "u32", 1, 8},
    {"%envreg", "b32", 1, 32},
    {"%reserved_smem_offset_", "b32", 1, 2},
};

void open_scope(Parser *p) {
    p->scope = arena_clone(p->arena, Scope, &(Scope){.parent = p->scope});
}

void open_module_scope(Parser *p) {
    open_scope(p);
    for (const SpecialRegisters *row = special_registers; row < special_registers + COUNT_OF(special_registers);
         row++) {
        char *rest = arena_strdup(p->arena, row->names);
        for (const char *name; (name = strsep(&rest, " "));) {
            PtxSymbol *symbol = new_symbol(p, PTX_SYMBOL_SPECIAL, NO_LOC, name);
            symbol->type = ptx_type(row->type);
            symbol->vector_length = row->vector_length;
            if (row->count)
                declare_family(p, symbol, row->count);
            else
                declare(p, symbol);
        }
    }
    open_scope(p);
    p->module_scope = p->scope;
}

void resolve_label_later(Parser *p, PtxOperand *operand) {
    if (operand->kind == PTX_OPERAND_NAME && !operand->value && !operand->selector && !operand->items.count &&
        !operand->is_negated && !operand->is_inverted)
        vec_push(p->arena, &p->scope->label_uses, operand);
    else if (operand->kind != PTX_OPERAND_ERROR)
        parse_error(p, operand->loc, "expected a label");
}

void close_scope(Parser *p) {
    Scope *scope = p->scope;
    p->scope = scope->parent;
    vec_each(entry, &scope->label_uses) {
        PtxOperand *use = *entry;
        use->symbol = string_map_get(&scope->names, use->name);
        if (!use->symbol && p->scope != p->module_scope)
            resolve_label_later(p, use);
        else if (!use->symbol)
            parse_error(p, use->loc, "undeclared label '%s'", use->name);
        else if (use->symbol->kind != PTX_SYMBOL_LABEL)
            parse_error(p, use->loc, "'%s' is not a label", use->name);
    }
}

PtxSymbol *new_symbol(Parser *p, PtxSymbolKind kind, Loc loc, const char *name) {
    PtxSymbol symbol = {
        .kind = kind, .loc = loc, .name = name, .family = name, .owner = p->function, .vector_length = 1};
    return arena_clone(p->arena, PtxSymbol, &symbol);
}

static void add_to_scope(Parser *p, Scope *scope, PtxSymbol *symbol) {
    string_map_put(p->arena, &scope->names, symbol->name, symbol);
    bool is_register = symbol->kind == PTX_SYMBOL_REGISTER || symbol->kind == PTX_SYMBOL_SPECIAL;
    if (is_register && symbol->vector_length > 1) {
        symbol->elements = arena_array(p->arena, PtxSymbol, symbol->vector_length);
        for (unsigned i = 0; i < symbol->vector_length; i++) {
            symbol->elements[i] = *symbol;
            symbol->elements[i].vector_length = 1;
            symbol->elements[i].size = symbol->size / symbol->vector_length;
            symbol->elements[i].index = i;
        }
    }
    if (symbol->kind == PTX_SYMBOL_FUNCTION ||
        (symbol->kind == PTX_SYMBOL_VARIABLE && symbol->space != PTX_LOCAL && symbol->space != PTX_PARAM))
        vec_push(p->arena, &p->module->symbols, symbol);
}

/* Makes `%r5` if the scope has `%r<6>` or more. `%r05` is the same register. */
static PtxSymbol *find_family_member(Parser *p, Scope *scope, const char *name) {
    size_t length = strlen(name);
    char *prefix = scope->families.table.count ? arena_copy(p->arena, name, length) : NULL;
    for (size_t end = length - 1; prefix && end > 0 && isdigit(name[end]) && length - end <= MAX_INDEX_DIGITS; end--) {
        prefix[end] = '\0';
        const Family *family = string_map_get(&scope->families, prefix);
        uint64_t index = strtoull(name + end, NULL, 10);
        if (!family || index >= family->count)
            continue;
        const char *plain_name = arena_printf(p->arena, "%s%" PRIu64, prefix, index);
        PtxSymbol *symbol = string_map_get(&scope->names, plain_name);
        if (symbol)
            return symbol;
        symbol = arena_clone(p->arena, PtxSymbol, &family->pattern);
        symbol->name = plain_name;
        symbol->index = index;
        add_to_scope(p, scope, symbol);
        return symbol;
    }
    return NULL;
}

static PtxSymbol *find_in_scope(Parser *p, Scope *scope, const char *name) {
    PtxSymbol *symbol = string_map_get(&scope->names, name);
    return symbol ? symbol : find_family_member(p, scope, name);
}

PtxSymbol *find_symbol(Parser *p, const char *name) {
    PtxSymbol *symbol = NULL;
    for (Scope *scope = p->scope; scope && !symbol; scope = scope->parent)
        symbol = find_in_scope(p, scope, name);
    return symbol;
}

static void report_duplicate(Parser *p, const PtxSymbol *symbol, const PtxSymbol *earlier) {
    parse_error(p, symbol->loc, "'%s' is already declared", symbol->name);
    diag_note(p->diag, earlier->loc, "the earlier declaration is here");
}

static void note_name(Parser *p, const PtxSymbol *symbol) {
    p->has_name_like_register |=
        symbol->name[0] == '%' && (symbol->kind == PTX_SYMBOL_VARIABLE || symbol->kind == PTX_SYMBOL_FUNCTION);
}

void declare(Parser *p, PtxSymbol *symbol) {
    note_name(p, symbol);
    const PtxSymbol *earlier = find_in_scope(p, p->scope, symbol->name);
    if (strchr(symbol->name, '.'))
        parse_error(p, symbol->loc, "a name cannot contain '.'");
    if (earlier && earlier->kind != PTX_SYMBOL_ERROR && strcmp(symbol->name, "_") != 0)
        report_duplicate(p, symbol, earlier);
    add_to_scope(p, p->scope, symbol);
}

void declare_family(Parser *p, const PtxSymbol *pattern, uint64_t count) {
    note_name(p, pattern);
    const Family *earlier = string_map_get(&p->scope->families, pattern->name);
    if (earlier)
        report_duplicate(p, pattern, &earlier->pattern);
    Family *family = arena_clone(p->arena, Family, &(Family){*pattern, count});
    string_map_put(p->arena, &p->scope->families, pattern->name, family);
}

void record_use(Parser *p, PtxSymbol *user, PtxSymbol *used) {
    bool is_shared = used->kind == PTX_SYMBOL_VARIABLE && used->space != PTX_LOCAL && used->space != PTX_PARAM;
    if ((!is_shared && used->kind != PTX_SYMBOL_FUNCTION) || map_get(&p->last_users, used) == user)
        return;
    map_put(p->arena, &p->last_users, used, user);
    vec_push(p->arena, &user->uses, used);
}

static bool select_elements(Parser *p, PtxOperand *operand) {
    PtxSymbol *vector = operand->symbol;
    if (operand->selector) {
        int index = ptx_word_index("x|y|z|w|r|g|b|a", operand->selector);
        if (index < 0 || (unsigned)index % 4 >= vector->vector_length) {
            parse_error(p, operand->loc, "'%s' has no element '.%s'", operand->name, operand->selector);
            return false;
        }
        operand->symbol = &vector->elements[index % 4];
        operand->selector = NULL;
        return true;
    }
    PtxOperand whole = *operand;
    *operand = (PtxOperand){.kind = PTX_OPERAND_VECTOR, .loc = whole.loc};
    for (unsigned i = 0; i < vector->vector_length; i++) {
        PtxOperand *element = arena_clone(p->arena, PtxOperand, &whole);
        element->symbol = &vector->elements[i];
        append_item(p, operand, element);
    }
    return true;
}

bool resolve_name(Parser *p, PtxOperand *operand) {
    if (operand->kind != PTX_OPERAND_NAME || operand->symbol)
        return operand->kind != PTX_OPERAND_ERROR;
    PtxSymbol *symbol = operand->symbol = find_symbol(p, operand->name);
    if (!symbol) {
        parse_error(p, operand->loc, "undeclared %s '%s'", operand->name[0] == '%' ? "register" : "name",
                    operand->name);
        add_to_scope(p, p->scope, new_symbol(p, PTX_SYMBOL_ERROR, operand->loc, operand->name));
    }
    if (!symbol || symbol->kind == PTX_SYMBOL_ERROR || (symbol->elements && !select_elements(p, operand))) {
        operand->kind = PTX_OPERAND_ERROR;
        return false;
    }
    if (p->function)
        record_use(p, p->function->symbol, symbol);
    return true;
}
