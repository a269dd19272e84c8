/* Calls that tell the tools what a thread is about to do. See probes/probes.h. */
#include "translate/translator.h"

#define STEPPED_OPCODES                                                                                                \
    "call|trap|tex|tld4|membar|fence|bar|barrier|bar.warp|barrier.cluster|shfl|vote|match|redux|elect|mma|wmma.mma|"   \
    "wmma.load|"                                                                                                       \
    "wmma.store|ldmatrix|stmatrix|movmatrix|cp.async.commit_group|cp.async.wait_group|cp.async.wait_all|cp.async."     \
    "mbarrier.arrive"

enum { MAX_ALIGNMENT = 32 };

static Value place_of_statement(const Translator *t) {
    return word(t, (uint64_t)(t->inst - t->body.function->body.items));
}

static Value place_of_function(const Translator *t) {
    const PtxSymbolVec *symbols = &t->units[t->entity->unit]->symbols;
    size_t place = 0;
    while (symbols->items[place] != t->entity->symbol)
        place++;
    return word(t, place);
}

static bool has_shuffles(const PtxFunction *function) {
    vec_each(statement, &function->body)
        if (statement->mnemonic && ptx_word_index("shfl", statement->mnemonic->form->opcode) >= 0)
            return true;
    return false;
}

/* The value of a shuffle may go to any function of its kernel. */
void plan_probes(Translator *t) {
    if (!t->options->probes)
        return;
    vec_each(entity, &t->entities)
        if ((*entity)->symbol->function && has_shuffles((*entity)->symbol->function))
            vec_each(kernel, &(*entity)->kernels)
                (*kernel)->has_choice_probes = true;
    vec_each(entity, &t->entities)
        vec_each(kernel, &(*entity)->kernels)
            (*entity)->has_choice_probes |= (*kernel)->has_choice_probes;
}

void probe_entry(Translator *t) {
    if (!t->options->probes)
        return;
    /* Beside so many probes a call costs nothing, and LLVM takes quadratic time over the huge function they would make.
     */
    if (t->options->probes >= PROBES_INSTRUCTIONS && !t->body.function->is_kernel)
        ir_add_attribute(t->body.value, "noinline", 0);
    PtxSymbolVec symbols = probed_symbols(t->arena, t->body.function, t->options->probes);
    Access list = {.pointer = LLVMBuildAlloca(t->entry_builder, LLVMArrayType2(t->ir->ptr, symbols.count), "symbols")};
    for (size_t i = 0; i < symbols.count; i++) {
        const PtxSymbol *symbol = symbols.items[i];
        store_to(t, advance(t, list, i * sizeof(void *)),
                 symbol->kind == PTX_SYMBOL_REGISTER ? expose_register(t, symbol) : symbol_pointer(t, symbol));
    }
    MARK(t, PROBE_ENTER, word(t, t->entity->unit), place_of_function(t), list.pointer);
}

void probe_returns(Translator *t) {
    if (!t->options->probes)
        return;
    ir_each_block(block, t->body.value) {
        Value last = LLVMGetBasicBlockTerminator(block);
        if (last && ir_opcode(last) == LLVMRet) {
            LLVMPositionBuilderBefore(t->builder, last);
            MARK(t, PROBE_LEAVE, NULL);
        }
    }
}

/* `unit` has a 1 in the field. */
static Value choice_field(Translator *t, Value value, ProbeChoice unit) {
    return apply_with(t, LLVMShl, resize(t, value, 32, false), __builtin_ctz(unit.word));
}

static Value deciding_sources(Translator *t, Value first, Value second) {
    return apply(t, LLVMOr, choice_field(t, first, (ProbeChoice){.first_decides = true}),
                 choice_field(t, second, (ProbeChoice){.second_decides = true}));
}

/* NULL if all its sources count. */
static Value choice_of_sources(Translator *t) {
    if (is(t, "brx.idx"))
        return choice_field(t, source(t, 0), (ProbeChoice){.entry = 1});
    if (is(t, "selp"))
        return deciding_sources(t, source(t, 3), invert(t, source(t, 3)));
    if (!is(t, "and|or") || !operand(t, 1)->symbol || !operand(t, 2)->symbol)
        return NULL;
    int64_t absorbing = is(t, "and") ? 0 : -1;
    return deciding_sources(t, compare_with(t, LLVMIntEQ, source(t, 1), absorbing),
                            compare_with(t, LLVMIntEQ, source(t, 2), absorbing));
}

static void probe_choice(Translator *t) {
    Value sources = choice_of_sources(t);
    if (!sources && !t->inst->guard)
        return;
    Value guard = t->inst->guard ? read_operand(t, t->inst->guard) : word(t, 1);
    guard = choice_field(t, guard, (ProbeChoice){.is_enabled = true});
    Value args[] = {place_of_statement(t), sources ? apply(t, LLVMOr, guard, sources) : guard};
    marker_call(t->ir, MARKER_PROBE_CHOICE, args);
}

Value probed_shuffle(Translator *t, Value members, Value value, Value lane) {
    if (t->options->probes)
        MARK(t, PROBE_SHUFFLE, members, lane);
    Value result = MARK(t, SHUFFLE, members, value, lane);
    if (t->options->probes)
        MARK(t, PROBE_SHUFFLED, NULL);
    return result;
}

void probe_step(Translator *t) {
    ProbeLevel level = t->options->probes;
    if (t->entity->has_choice_probes)
        probe_choice(t);
    if (!level || (level == PROBES_MEMORY && !is(t, STEPPED_OPCODES) && !is_empty_loop(t->body.function, t->inst)))
        return;
    Value guard = t->inst->guard ? resize(t, read_operand(t, t->inst->guard), 32, false) : word(t, 1);
    MARK(t, PROBE_STEP, place_of_statement(t), guard);
}

/* Only the variables that carry a call's arguments and results belong to no function's probed symbols. */
static bool is_call_argument(const Translator *t, const PtxSymbol *base) {
    if (!base || base->kind != PTX_SYMBOL_VARIABLE || base->space != PTX_PARAM)
        return false;
    vec_each(param, &t->body.function->params)
        if (*param == base)
            return false;
    return true;
}

/* Every thread reads its parameters, and mostly in a way that cannot go wrong. */
static bool is_plain_parameter(const PtxOperand *address, Value bytes) {
    const PtxSymbol *base = address->symbol;
    int64_t size;
    return base && base->kind == PTX_SYMBOL_VARIABLE && base->space == PTX_PARAM && !address->items.count &&
           ir_is_int(bytes, &size) && address->value < base->size && address->value + (uint64_t)size <= base->size;
}

/* In probed code the probe checks the alignment, since the checker reports such an access and goes on. */
static Access probe(Translator *t, size_t index, Access access, ProbeForm form, Value bytes, Value value) {
    if (!t->options->probes) {
        if (form.must_be_aligned && form.alignment > 1 && access.space != PTX_PARAM && !t->dialect->gpus)
            MARK(t, ALIGNED, access.pointer, word(t, form.alignment), compare_with(t, LLVMIntNE, bytes, 0));
        return access;
    }
    const PtxOperand *address = operand(t, index);
    if (is_call_argument(t, address->symbol) ||
        (t->options->probes == PROBES_MEMORY && is_plain_parameter(address, bytes)))
        return access;
    form.space = access.space;
    form.is_asynchronous = form.kind == PROBE_STORE && is(t, "cp.async");
    access.pointer = MARK(t, PROBE_ACCESS, place_of_statement(t), word(t, form.word), access.pointer,
                          origin_of(t, address), resize(t, bytes, 32, false), value ?: LLVMConstNull(t->ir->ptr));
    access.is_invariant = false;
    return access;
}

/* A GPU moves a wmma fragment in pieces that it chooses itself, so it lets much through that the ISA forbids. */
static ProbeForm plain_form(const Translator *t, ProbeKind kind, unsigned alignment) {
    ProbeForm form = {.word = 0};
    form.must_be_aligned = !is(t, "wmma.load|wmma.store");
    form.kind = kind;
    form.alignment = alignment < MAX_ALIGNMENT ? alignment : MAX_ALIGNMENT;
    form.is_strong = kind >= PROBE_UPDATE;
    return form;
}

Access probe_range(Translator *t, size_t index, Access access, ProbeKind kind, Value bytes, unsigned alignment) {
    return probe(t, index, access, plain_form(t, kind, alignment), bytes, NULL);
}

static Value stored_value(Translator *t) {
    if (!t->body.stored)
        t->body.stored = LLVMBuildAlloca(t->entry_builder, LLVMArrayType2(t->ir->i64, PROBE_VALUE_BYTES / 8), "stored");
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++) {
        const PtxOperand *value = operand(t, 1)->items.items[i];
        if (value->kind == PTX_OPERAND_SINK)
            return NULL;
        store_to(t, advance(t, (Access){.pointer = t->body.stored}, i * t->type->bits / 8), read_operand(t, value));
    }
    return t->body.stored;
}

Access probed_access(Translator *t, size_t index, ProbeKind kind) {
    Access access = access_of(t, index, t->mnemonic->spaces[0]);
    const PtxMnemonic *mnemonic = t->mnemonic;
    unsigned bytes = t->type->bits / 8 * mnemonic->vector_length;
    ProbeForm form = plain_form(t, kind, bytes);
    form.acquires = ptx_has_modifier(mnemonic, "acquire|acq_rel");
    form.releases = ptx_has_modifier(mnemonic, "release|acq_rel");
    form.is_strong |= ptx_has_modifier(mnemonic, "volatile|cv|relaxed|acquire|release");
    form.has_block_scope = ptx_has_modifier(mnemonic, "cta");
    return probe(t, index, access, form, word(t, bytes),
                 t->options->probes && kind == PROBE_STORE ? stored_value(t) : NULL);
}

Access probe_mbarrier(Translator *t, size_t index, Access barrier, ProbeKind kind, Value bytes) {
    ProbeForm form = plain_form(t, kind, MBARRIER_BYTES);
    form.acquires = kind == PROBE_LOAD;
    form.releases = kind == PROBE_UPDATE;
    form.is_strong = kind != PROBE_STORE;
    return probe(t, index, barrier, form, bytes, NULL);
}
