/* A kernel's argument block. PTX often declares pointers and floats as plain bits, so their uses tell their kinds. */
#include "translate/translator.h"

#include <string.h>

enum { MAX_PARAM_BYTES = 32764 };

/* What a register or parameter holds, as far as one pass over the text can tell. */
typedef struct Origins {
    Map param_of;  /* The ParamInfo whose value it is, maybe moved by an offset. */
    Map is_offset; /* Made by scaling or widening. */
} Origins;

static ParamKind declared_kind(const PtxSymbol *param) {
    static const ParamKind kinds[PTX_OPAQUE + 1] = {
        [PTX_UNSIGNED] = PARAM_UNSIGNED, [PTX_SIGNED] = PARAM_SIGNED, [PTX_FLOAT] = PARAM_FLOAT};
    if (ptx_is_aggregate(param) || param->size > sizeof(uint64_t))
        return PARAM_AGGREGATE;
    if (param->is_pointer && param->size == sizeof(uint64_t))
        return PARAM_POINTER;
    return param->type->kind == PTX_FLOAT && param->type->fraction_bits < 23 ? PARAM_BITS : kinds[param->type->kind];
}

/* Returns the size of the block. */
uint32_t lay_out_parameters(Translator *t, const PtxFunction *kernel, ParamInfo *params) {
    uint64_t end = 0;
    for (size_t i = 0; i < kernel->params.count; i++) {
        const PtxSymbol *param = kernel->params.items[i];
        uint64_t offset = align_up(end, param->alignment);
        end = offset + param->size;
        if (end > MAX_PARAM_BYTES && t->body.function)
            diag_error(t->diag, param->loc, "a kernel's parameters can take at most %d bytes", MAX_PARAM_BYTES);
        if (end > MAX_PARAM_BYTES)
            return 0;
        params[i] = (ParamInfo){param->name, declared_kind(param), (uint32_t)offset, (uint32_t)param->size,
                                (uint32_t)param->alignment};
    }
    return (uint32_t)end;
}

static bool is_in_register(const PtxSymbol *param) {
    return declared_kind(param) != PARAM_AGGREGATE && param->alignment == param->size && !param->is_address_taken;
}

LLVMTypeRef native_kernel_type(Translator *t, const PtxFunction *kernel) {
    Vec(LLVMTypeRef) types = {0};
    vec_each(param, &kernel->params)
        vec_push(t->arena, &types, is_in_register(*param) ? llvm_type(t, (*param)->type) : t->ir->ptr);
    return LLVMFunctionType(t->ir->void_type, types.items, (unsigned)types.count, false);
}

/* As a grid constant, its address can be taken without a copy. */
static void pass_in_memory(Translator *t, unsigned index, const PtxSymbol *param) {
    LLVMContextRef context = t->ir->context;
    const char *constant = "nvvm.grid_constant";
    LLVMAttributeRef attributes[] = {
        ir_type_attribute("byval", LLVMArrayType2(t->ir->i8, param->size)),
        ir_attribute(context, "align", param->alignment),
        LLVMCreateStringAttribute(context, constant, (unsigned)strlen(constant), "", 0),
    };
    for (size_t i = 0; i < COUNT_OF(attributes); i++)
        LLVMAddAttributeAtIndex(t->body.value, index + 1, attributes[i]);
}

void bind_native_parameters(Translator *t) {
    const PtxFunction *kernel = t->body.function;
    lay_out_parameters(t, kernel, arena_array(t->arena, ParamInfo, kernel->params.count));
    for (unsigned i = 0; i < kernel->params.count; i++) {
        const PtxSymbol *param = kernel->params.items[i];
        Value value = LLVMGetParam(t->body.value, i);
        if (is_in_register(param)) {
            store_to(t, (Access){.pointer = private_memory(t, param)}, value);
        } else {
            pass_in_memory(t, i, param);
            map_put(t->arena, &t->body.storage, param, value);
        }
    }
}

static ParamInfo *origin(const Origins *origins, const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_NAME ? map_get(&origins->param_of, operand->symbol) : NULL;
}

static bool is_offset(const Origins *origins, const PtxOperand *operand) {
    return operand->kind == PTX_OPERAND_INTEGER || (operand->symbol && map_get(&origins->is_offset, operand->symbol));
}

static void note_uses(const Origins *origins, const PtxStatement *inst) {
    const char *opcode = inst->mnemonic->form->opcode;
    bool is_access = ptx_word_index("ld|ldu|st|atom|red|cvta|cp.async", opcode) >= 0;
    size_t address_index = ptx_word_index("st|red", opcode) >= 0 ? 0 : 1;
    for (size_t i = 0; i < inst->operands.count; i++) {
        const PtxOperand *use = inst->operands.items[i];
        if (use->kind == PTX_OPERAND_VECTOR && use->items.count == 1)
            use = use->items.items[0];
        ParamInfo *param = origin(origins, use);
        if (!param || !use->type || use->symbol->kind != PTX_SYMBOL_REGISTER || (i == 0 && address_index == 1))
            continue;
        if (is_access && i == address_index && param->size == sizeof(uint64_t) &&
            inst->mnemonic->spaces[0] != PTX_SHARED)
            param->kind = PARAM_POINTER;
        else if (param->kind == PARAM_BITS && use->type == ptx_sized_type(PTX_FLOAT, 8 * param->size) &&
                 param->size > 2)
            param->kind = PARAM_FLOAT;
    }
}

static ParamInfo *result_origin(const Origins *origins, const PtxStatement *inst) {
    const char *opcode = inst->mnemonic->form->opcode;
    PtxOperand *const *x = inst->operands.items;
    if (strcmp(opcode, "ld") == 0)
        return x[1]->symbol && x[1]->symbol->space == PTX_PARAM ? origin(origins, x[1]) : NULL;
    if (strcmp(opcode, "mov") == 0)
        return x[1]->symbol && x[1]->symbol->space == PTX_REG ? origin(origins, x[1]) : NULL;
    if (strcmp(opcode, "mad") == 0)
        return origin(origins, x[3]);
    if (strcmp(opcode, "add") != 0)
        return NULL;
    return is_offset(origins, x[2]) ? origin(origins, x[1]) : is_offset(origins, x[1]) ? origin(origins, x[2]) : NULL;
}

static void note_result(Translator *t, Origins *origins, const PtxStatement *inst) {
    const PtxOperand *result = inst->operands.items[0];
    if (result->kind == PTX_OPERAND_VECTOR && result->items.count == 1)
        result = result->items.items[0];
    if (result->kind != PTX_OPERAND_NAME || result->symbol->kind != PTX_SYMBOL_REGISTER)
        return;
    ParamInfo *param = result_origin(origins, inst);
    if (param && param->kind == PARAM_BITS && result->type->kind == PTX_FLOAT && param->size > 2)
        param->kind = PARAM_FLOAT;
    map_put(t->arena, &origins->param_of, result->symbol, param);
    bool scales = ptx_word_index("mul|shl|cvt", inst->mnemonic->form->opcode) >= 0;
    map_put(t->arena, &origins->is_offset, result->symbol, scales ? result->symbol : NULL);
}

void describe_parameters(Translator *t, const PtxFunction *kernel, KernelInfo *info) {
    info->params.count = info->params.capacity = kernel->params.count;
    info->params.items = arena_array(t->arena, ParamInfo, kernel->params.count);
    info->param_bytes = lay_out_parameters(t, kernel, info->params.items);
    Origins origins = {0};
    for (size_t i = 0; i < kernel->params.count; i++)
        if (info->params.items[i].kind != PARAM_AGGREGATE)
            map_put(t->arena, &origins.param_of, kernel->params.items[i], &info->params.items[i]);
    vec_each(inst, &kernel->body) {
        if (!inst->mnemonic || inst->mnemonic->form->kind == PTX_FORM_MISSING)
            continue;
        note_uses(&origins, inst);
        if (inst->mnemonic->form->operands[0] == '=')
            note_result(t, &origins, inst);
    }
}
