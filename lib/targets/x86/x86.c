#include "targets/x86/x86.h"

#include "targets/cpu/cpu.h"
#include "targets/x86/avx512.h"
#include "targets/x86/bytes.h"
#include "targets/x86/extensions.h"
#include "targets/x86/extremes.h"
#include "targets/x86/registers.h"
#include "targets/x86/remainder_peeling.h"
#include "targets/x86/scheduling_barriers.h"
#include "targets/x86/soft_fma.h"
#include "targets/x86/vector_splitting.h"
#include "transforms/late/rolling.h"

#include <string.h>

enum { LANE_BITS = 32 };

static void add_attributes(LLVMValueRef function) {
    ir_add_string_attribute(function, "tune-cpu", "generic");
    ir_add_string_attribute(function, "min-legal-vector-width", "512");
    ir_add_string_attribute(function, "prefer-vector-width", "512");
    /* Or else spilled vectors would straddle cache lines. */
    if (!ir_has_attribute(function, "optnone"))
        ir_add_string_attribute(function, "stackrealign", "");
    if (LLVMGetFunctionCallConv(function) != LLVMPreserveAllCallConv)
        return;
    /* That convention does not know of AVX-512's registers, and `vzeroupper` would clear the caller's vectors. */
    ir_add_string_attribute(function, "no_caller_saved_registers", "");
    ir_add_string_attribute(function, "target-features", "-vzeroupper");
}

static void replace_for_sse(Ir *ir) {
    use_byte_instructions(ir, XMM_BITS);
    use_extremes(ir);
}

static void optimize_for_sse(Ir *ir) {
    peel_remainders(ir);
    ir_each_function(function, ir->module)
        if (!LLVMIsDeclaration(function))
            roll_arithmetic(ir, function, XMM_BITS / LANE_BITS);
}

static void select_for_sse(Ir *ir) {
    emulate_vector_fmas(ir);
    lower_byte_instructions(ir, XMM_BITS);
    lower_extremes(ir, false);
}

static void replace_for_avx2(Ir *ir) {
    use_byte_instructions(ir, YMM_BITS);
    use_extremes(ir);
}

static void optimize_for_avx2(Ir *ir) {
    peel_remainders(ir);
    ir_each_function(function, ir->module)
        if (LLVMGetStringAttributeAtIndex(function, LLVMAttributeFunctionIndex, FAVOURS_SIZE, strlen(FAVOURS_SIZE)))
            roll_arithmetic(ir, function, YMM_BITS / LANE_BITS);
    split_vectors(ir);
    place_scheduling_barriers(ir);
}

static void select_for_avx2(Ir *ir) {
    lower_byte_instructions(ir, YMM_BITS);
    lower_extremes(ir, false);
}

static void replace_for_avx512(Ir *ir) {
    use_avx512(ir);
    use_byte_instructions(ir, ZMM_BITS);
    use_extremes(ir);
}

static void select_for_avx512(Ir *ir) {
    use_extensions(ir);
    lower_byte_instructions(ir, ZMM_BITS);
    lower_extremes(ir, true);
    select_avx512(ir);
}

static LLVMValueRef permute(Ir *ir, LLVMValueRef values, LLVMValueRef lanes) {
    bool is_wide = count_lanes_of(values) * 32 == ZMM_BITS;
    return ir_intrinsic(ir, is_wide ? "llvm.x86.avx512.permvar.si.512" : "llvm.x86.avx2.permd", NULL,
                        (LLVMValueRef[]){values, lanes});
}

static const Architecture x86 = {"x86-64", "x86_64-unknown-linux-gnu", add_attributes};

static const Costs costs = {
    .operation = 0.3, .access = 0.5, .lane_access = 1.5, .far_access = 4, .barrier = 6, .loop_exit = 10};

static const Cpu sse = {
    .architecture = &x86,
    .info = {.vector_bits = 128,
             .vector_registers = 16,
             .swap_bytes = 8,
             .costs = &costs,
             .replace_builtins = replace_for_sse,
             .optimize = optimize_for_sse,
             .select_instructions = select_for_sse},
};

static const Cpu avx2 = {
    .architecture = &x86,
    .info = {.vector_bits = 256,
             .vector_registers = 16,
             .swap_bytes = 16,
             .costs = &costs,
             .has_fma = true,
             .has_gathers = true,
             .converts_halves = true,
             .permute = permute,
             .replace_builtins = replace_for_avx2,
             .optimize = optimize_for_avx2,
             .select_instructions = select_for_avx2},
};

static const Cpu avx512 = {
    .architecture = &x86,
    .info = {.vector_bits = 512,
             .vector_registers = 32,
             .swap_bytes = 16,
             .costs = &costs,
             .has_fma = true,
             .has_gathers = true,
             .has_mask_registers = true,
             .converts_halves = true,
             .converts_long_lanes = true,
             .has_extension = has_extension,
             .dot_product = build_dot_product,
             .permute = permute,
             .replace_builtins = replace_for_avx512,
             .lower = lower_avx512,
             .optimize = peel_remainders,
             .select_instructions = select_for_avx512},
};

const Target *x86_target(const char *name) {
    static const Target targets[] = {
        {"x86-64", cpu_create_module, cpu_compile, &sse, .is_cpu = true},
        {"x86-64-v2", cpu_create_module, cpu_compile, &sse, .is_cpu = true},
        {"x86-64-v3", cpu_create_module, cpu_compile, &avx2, .is_cpu = true},
        {"x86-64-v4", cpu_create_module, cpu_compile, &avx512, .is_cpu = true},
    };
    for (size_t i = 0; i < COUNT_OF(targets); i++)
        if (strcmp(targets[i].name, name) == 0)
            return &targets[i];
    return NULL;
}
