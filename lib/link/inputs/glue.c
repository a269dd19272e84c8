#include "link/inputs/survey.h"

#include "common/support/text.h"
#include "driver/plain.h"

#define REGISTER_SIGNATURE "vpppp"

static void hide(LLVMValueRef global) {
    LLVMSetLinkage(global, LLVMExternalLinkage);
    LLVMSetVisibility(global, LLVMHiddenVisibility);
}

/* --wrap also passes over a definition from `nvcc -dlink`, which would register NVIDIA's machine code. */
static void redirect_registration(Arena *arena, Ir *ir, const char *name, StringVec *command) {
    LLVMValueRef service = ir_declare(ir, "ocelot_rt_register_linked_binary", REGISTER_SIGNATURE);
    hide(plain_forwarder(ir, arena_printf(arena, "__wrap_%s", name), REGISTER_SIGNATURE, service, NULL));
    strings_printf(arena, command, "--wrap=%s", name);
}

/* clang's bare PTX text has no terminator, and the runtime must find the same end that the survey did. */
static void terminate_text(Arena *arena, Ir *ir, StringVec *command) {
    LLVMValueRef end = ir_constant(ir, "ocelot.fatbin_end", ir_int(ir->i8, 0));
    LLVMSetSection(end, FATBIN_SECTION);
    hide(end);
    strings_printf(arena, command, "--undefined=%s", ir_name(end));
}

bool add_glue(Arena *arena, Diag *diag, const Survey *survey, BytesVec *objects, StringVec *command) {
    Ir ir = plain_create("ocelot.glue");
    terminate_text(arena, &ir, command);
    vec_each(symbol, &survey->program.symbols) {
        if (text_after(symbol->name, REGISTER_PREFIX))
            redirect_registration(arena, &ir, symbol->name, command);
        /* The unused code from `nvcc -dlink` may name the wrapper of libcudadevrt, which is left out. */
        else if (text_after(symbol->name, WRAPPER_PREFIX) && !symbol->is_defined)
            hide(ir_constant(&ir, symbol->name, ir_i64(&ir, 0)));
    }
    return plain_finish(arena, diag, &ir, objects);
}
