/* One instruction: its guard, its meaning, and the promise that no modifier goes unheeded. */
#include "translate/translator.h"

static Emitter *const emitters[] = {
#define PURE(opcode, meaning, modifiers, operands) emit_##meaning,
#define EFFECT PURE
#define MISSING(opcode, feature, modifiers, operands) NULL,
#include "frontend/ops.def"
};

bool is(const Translator *t, const char *opcodes) {
    return ptx_word_index(opcodes, t->mnemonic->form->opcode) >= 0;
}

int choice(Translator *t, const char *modifiers) {
    for (unsigned i = 0; i < t->mnemonic->modifier_count; i++) {
        int index = ptx_word_index(modifiers, t->mnemonic->modifiers[i]);
        if (index >= 0) {
            t->used_modifiers |= 1U << i;
            return index;
        }
    }
    return -1;
}

bool has(Translator *t, const char *modifier) {
    return choice(t, modifier) >= 0;
}

static Emitter *common_emitter(const Translator *t) {
    return emitters[t->mnemonic->form - ptx_forms];
}

/* What does nothing elsewhere, such as waiting for a copy, matters to a machine that executes PTX. */
bool has_effects(const Translator *t) {
    return t->mnemonic->form->kind == PTX_FORM_EFFECT || (t->dialect->sm && common_emitter(t) == emit_nothing);
}

bool is_lacking(Translator *t, const char *word, const char *name) {
    for (const Lack *lack = t->dialect->lacks; lack && lack->feature; lack++) {
        if (ptx_word_index(lack->words, word) >= 0) {
            refuse(t, name, lack->feature);
            return true;
        }
    }
    return false;
}

static bool is_refused(Translator *t) {
    const PtxMnemonic *mnemonic = t->mnemonic;
    for (unsigned i = 0; t->dialect->lacks && i < mnemonic->modifier_count; i++)
        if (is_lacking(t, mnemonic->modifiers[i], mnemonic->text))
            return true;
    return is_lacking(t, mnemonic->form->opcode, mnemonic->text);
}

static void emit_in_branch(Translator *t, Emitter *emit, Value guard) {
    LLVMBasicBlockRef guarded = LLVMCreateBasicBlockInContext(t->ir->context, "guarded");
    LLVMBasicBlockRef next = LLVMCreateBasicBlockInContext(t->ir->context, "");
    LLVMBuildCondBr(t->builder, guard, guarded, next);
    start_block(t, guarded);
    t->body.is_conditional = true;
    emit(t);
    t->body.is_conditional = false;
    if (!LLVMGetBasicBlockTerminator(LLVMGetInsertBlock(t->builder)))
        LLVMBuildBr(t->builder, next);
    start_block(t, next);
}

static void emit_guarded(Translator *t, Emitter *emit) {
    if (!t->inst->guard || emit == emit_bra) {
        emit(t);
    } else if (has_effects(t)) {
        emit_in_branch(t, emit, read_operand(t, t->inst->guard));
    } else {
        t->body.guard = read_operand(t, t->inst->guard);
        emit(t);
        t->body.guard = NULL;
    }
}

static bool uses_mapped_doubles(const Translator *t) {
    return t->units[t->entity->unit]->maps_f64_to_f32 && ptx_has_modifier(t->mnemonic, "f64");
}

void translate_instruction(Translator *t, const PtxStatement *inst) {
    const PtxMnemonic *mnemonic = t->mnemonic = inst->mnemonic;
    t->inst = inst;
    t->loc = inst->loc;
    t->type = mnemonic->types[0];
    t->used_modifiers = mnemonic->settled;
    debug_locate(t, inst);
    Emitter *emit = common_emitter(t);
    if (!emit || uses_mapped_doubles(t)) {
        unsupported(t, "'%s' is valid PTX, but is not supported (%s)", mnemonic->text,
                    emit ? "map_f64_to_f32" : mnemonic->form->feature);
        return;
    }
    if (is_refused(t))
        return;
    unsigned earlier_errors = t->diag->errors;
    probe_step(t);
    t->body.origin = derive_origin(t);
    emit_guarded(t, native_emitter(t, emit) ?: emit);
    t->body.origin = NULL;
    for (unsigned i = 0; i < mnemonic->modifier_count && t->diag->errors == earlier_errors; i++)
        if (!(t->used_modifiers >> i & 1))
            unsupported(t, "'.%s' is not supported in '%s'", mnemonic->modifiers[i], mnemonic->text);
}
