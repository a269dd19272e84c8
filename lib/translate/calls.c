/* The calling convention of device functions.
 *
 * Scalars travel as integers of their size, so that a prototype and its callee agree however they spell them. One
 * scalar result is returned. Other results, and aggregates, stay in the caller's memory and travel as pointers:
 *
 *     result f(result pointers..., parameters..., exit flag)
 *
 * The flag is there if any device function has an `exit`, which sets it and makes every caller return. */
#include "translate/translator.h"

#include <string.h>

static bool returns_scalar(const PtxFunction *signature) {
    return signature->results.count == 1 && !ptx_is_aggregate(signature->results.items[0]);
}

static size_t result_pointer_count(const PtxFunction *signature) {
    return returns_scalar(signature) ? 0 : signature->results.count;
}

static LLVMTypeRef passed_type(const Translator *t, const PtxSymbol *param) {
    return ptx_is_aggregate(param) ? t->ir->ptr : int_type(t, 8 * (unsigned)param->size);
}

static LLVMTypeRef function_type(Translator *t, const PtxFunction *signature) {
    if (signature->is_kernel)
        return t->dialect->sm ? native_kernel_type(t, signature)
                              : LLVMFunctionType(t->ir->void_type, &t->ir->ptr, 1, false);
    Vec(LLVMTypeRef) params = {0};
    for (size_t i = 0; i < result_pointer_count(signature); i++)
        vec_push(t->arena, &params, t->ir->ptr);
    vec_each(param, &signature->params)
        vec_push(t->arena, &params, passed_type(t, *param));
    if (t->functions_may_exit)
        vec_push(t->arena, &params, t->ir->ptr);
    LLVMTypeRef result = returns_scalar(signature) ? passed_type(t, signature->results.items[0]) : t->ir->void_type;
    return LLVMFunctionType(result, params.items, (unsigned)params.count, false);
}

static bool is_opcode(const PtxStatement *statement, const char *opcode) {
    return statement->mnemonic && strcmp(statement->mnemonic->form->opcode, opcode) == 0;
}

/* Compilers put an `exit` after each `trap`. */
static bool may_exit(const PtxFunction *function) {
    vec_each(statement, &function->body) {
        bool follows_trap =
            statement > function->body.items && is_opcode(statement - 1, "trap") && !statement[-1].guard;
        if (is_opcode(statement, "exit") && !follows_trap)
            return true;
    }
    return false;
}

void declare_functions(Translator *t) {
    vec_each(entity, &t->entities)
        if ((*entity)->symbol->function && !is_kernel(*entity) && !t->dialect->sm)
            t->functions_may_exit |= may_exit((*entity)->symbol->function);
    vec_each(entry, &t->entities) {
        Entity *entity = *entry;
        if (!entity->symbol->function || !entity->is_defined)
            continue;
        entity->value =
            LLVMAddFunction(t->ir->module, ir_name_of(t, entity), function_type(t, entity->symbol->function));
        if (!is_kernel(entity))
            LLVMSetLinkage(entity->value, LLVMInternalLinkage);
        else if (t->dialect->sm)
            describe_native_kernel(t, entity);
        ir_add_attribute(entity->value, "nounwind", 0);
        ir_add_attribute(entity->value, "null_pointer_is_valid", 0);
    }
}

static Value read_scalar(Translator *t, const PtxSymbol *symbol, LLVMTypeRef type) {
    if (symbol->kind == PTX_SYMBOL_REGISTER)
        return resize(t, as_bits(t, read_register(t, symbol)), LLVMGetIntTypeWidth(type), false);
    return load_from(t, (Access){.pointer = private_memory(t, symbol)}, type);
}

static void write_scalar(Translator *t, const PtxSymbol *symbol, Value bits) {
    if (symbol->kind == PTX_SYMBOL_REGISTER)
        write_register(t, symbol, resize(t, bits, symbol->type->bits, false));
    else
        store_to(t, (Access){.pointer = private_memory(t, symbol)}, bits);
}

static void bind_kernel_parameters(Translator *t) {
    const PtxFunction *kernel = t->body.function;
    ParamInfo *params = arena_array(t->arena, ParamInfo, kernel->params.count);
    lay_out_parameters(t, kernel, params);
    Value block = LLVMGetParam(t->body.value, 0);
    LLVMSetValueName2(block, "params", strlen("params"));
    for (size_t i = 0; i < kernel->params.count; i++) {
        Value memory = advance(t, (Access){.pointer = block}, params[i].offset).pointer;
        map_put(t->arena, &t->body.storage, kernel->params.items[i], memory);
    }
    if (t->functions_may_exit) {
        t->body.exited = LLVMBuildAlloca(t->entry_builder, t->ir->i8, "exited");
        LLVMBuildStore(t->entry_builder, ir_int(t->ir->i8, 0), t->body.exited);
    }
}

void bind_parameters(Translator *t) {
    const PtxFunction *function = t->body.function;
    if (function->is_kernel) {
        (t->dialect->sm ? bind_native_parameters : bind_kernel_parameters)(t);
        return;
    }
    unsigned next = 0;
    for (; next < result_pointer_count(function); next++)
        if (function->results.items[next]->kind != PTX_SYMBOL_REGISTER)
            map_put(t->arena, &t->body.storage, function->results.items[next], LLVMGetParam(t->body.value, next));
    vec_each(param, &function->params) {
        Value value = LLVMGetParam(t->body.value, next++);
        if (ptx_is_aggregate(*param))
            map_put(t->arena, &t->body.storage, *param, value);
        else
            write_scalar(t, *param, value);
    }
    if (t->functions_may_exit)
        t->body.exited = LLVMGetParam(t->body.value, next);
}

/* NULL gives zero, if the function returns anything. */
void return_value(Translator *t, Value result) {
    LLVMTypeRef type = LLVMGetReturnType(LLVMGlobalGetValueType(t->body.value));
    if (type == t->ir->void_type)
        LLVMBuildRetVoid(t->builder);
    else
        LLVMBuildRet(t->builder, result ? result : LLVMConstNull(type));
}

void emit_ret(Translator *t) {
    const PtxSymbolVec *results = &t->body.function->results;
    if (returns_scalar(t->body.function)) {
        return_value(t, read_scalar(t, results->items[0], passed_type(t, results->items[0])));
        return;
    }
    for (unsigned i = 0; i < results->count; i++)
        if (results->items[i]->kind == PTX_SYMBOL_REGISTER)
            store_to(t, (Access){.pointer = LLVMGetParam(t->body.value, i)},
                     read_scalar(t, results->items[i], passed_type(t, results->items[i])));
    return_value(t, NULL);
}

void emit_exit(Translator *t) {
    if (t->body.exited)
        LLVMBuildStore(t->builder, ir_int(t->ir->i8, 1), t->body.exited);
    return_value(t, NULL);
}

static void return_if_exited(Translator *t) {
    LLVMBasicBlockRef exited = LLVMCreateBasicBlockInContext(t->ir->context, "exited");
    LLVMBasicBlockRef next = LLVMCreateBasicBlockInContext(t->ir->context, "");
    Value flag = LLVMBuildLoad2(t->builder, t->ir->i8, t->body.exited, "");
    LLVMBuildCondBr(t->builder, compare_with(t, LLVMIntNE, flag, 0), exited, next);
    start_block(t, exited);
    return_value(t, NULL);
    start_block(t, next);
}

/* Whether an argument or result is a `.param` variable, rather than a register or a constant. */
static bool is_in_memory(const PtxOperand *actual) {
    return actual->kind == PTX_OPERAND_NAME && !actual->type;
}

/* The callee may write its result before it has read an argument, so one variable cannot serve as both. */
static Value aggregate_argument(Translator *t, const PtxSymbol *variable) {
    Value memory = private_memory(t, variable);
    vec_each(result, &operand(t, 0)->items) {
        if ((*result)->symbol != variable || !LLVMIsAAllocaInst(memory))
            continue;
        Value copy = LLVMBuildAlloca(t->entry_builder, LLVMGetAllocatedType(memory), "copy");
        LLVMSetAlignment(copy, LLVMGetAlignment(memory));
        LLVMBuildMemCpy(t->builder, copy, 1, memory, 1, ir_i64(t->ir, variable->size));
        return copy;
    }
    return memory;
}

static Value argument_value(Translator *t, const PtxOperand *actual, const PtxSymbol *formal) {
    LLVMTypeRef type = passed_type(t, formal);
    if (!actual)
        return LLVMConstNull(type);
    if (!is_in_memory(actual))
        return resize(t, as_bits(t, read_operand(t, actual)), LLVMGetIntTypeWidth(type), false);
    return ptx_is_aggregate(formal) ? aggregate_argument(t, actual->symbol) : read_scalar(t, actual->symbol, type);
}

static ValueVec call_arguments(Translator *t, const PtxFunction *signature) {
    const PtxOperandVec *results = &operand(t, 0)->items, *actuals = &operand(t, 2)->items;
    ValueVec args = {0};
    for (size_t i = 0; i < result_pointer_count(signature); i++) {
        const PtxOperand *result = results->items[i];
        vec_push(t->arena, &args,
                 is_in_memory(result)
                     ? private_memory(t, result->symbol)
                     : LLVMBuildAlloca(t->entry_builder, passed_type(t, signature->results.items[i]), ""));
    }
    for (size_t i = 0; i < signature->params.count; i++)
        vec_push(t->arena, &args,
                 argument_value(t, i < actuals->count ? actuals->items[i] : NULL, signature->params.items[i]));
    if (t->body.exited)
        vec_push(t->arena, &args, t->body.exited);
    return args;
}

static Value callee_value(Translator *t, const PtxOperand *callee) {
    if (callee->symbol->kind == PTX_SYMBOL_REGISTER)
        return generic_pointer(t, read_operand(t, callee));
    const Entity *entity = usable_entity(t, callee->symbol);
    return entity ? entity->value : NULL;
}

void emit_call(Translator *t) {
    const PtxFunction *signature = t->inst->signature;
    Value callee = callee_value(t, operand(t, 1));
    if (!callee)
        return;
    ValueVec args = call_arguments(t, signature);
    Value call = LLVMBuildCall2(t->builder, function_type(t, signature), callee, args.items, (unsigned)args.count, "");
    if (t->body.exited)
        return_if_exited(t);
    for (size_t i = 0; i < signature->results.count; i++) {
        const PtxOperand *result = operand(t, 0)->items.items[i];
        if (result->kind == PTX_OPERAND_SINK)
            continue;
        LLVMTypeRef type = passed_type(t, signature->results.items[i]);
        if (returns_scalar(signature))
            write_scalar(t, result->symbol, call);
        else if (!is_in_memory(result))
            write_scalar(t, result->symbol, load_from(t, (Access){.pointer = args.items[i]}, type));
    }
}
