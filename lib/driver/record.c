#include "driver/record.h"

#include "common/fatbin/container.h"
#include "driver/plain.h"

#include <ocelot/abi.h>

/* Priorities up to 100 are kept for the implementation, so this comes before all of a program's constructors, nvcc's
 * among them, and after all of its destructors. */
#define PRIORITY ".00090"

const char *image_symbol(Arena *arena, const Module *module, const char *target) {
    return arena_printf(arena, "%s.%s", module->symbol, target);
}

static ContainerImage describe_image(Arena *arena, const Module *module, const char *target, const Image *image) {
    ContainerImage described = {.target = target, .code = image->bytes};
    for (uint32_t i = 0; image->refusals && i < module->catalog.kernels.count; i++)
        if (image->refusals[i])
            vec_push(arena, &described.refusals, (Refusal){i, image->refusals[i]});
    return described;
}

static Bytes write_container(Arena *arena, const Module *module) {
    Container container = {.catalog = module->catalog, .capability = module->capability};
    vec_each(item, &module->units) {
        const Unit *unit = *item;
        vec_push(arena, &container.units,
                 (ContainerUnit){unit->source.name, unit->origin, container_pack_ptx(arena, unit->source.text)});
    }
    for (size_t i = 0; i < module->targets.count; i++)
        vec_push(arena, &container.images, describe_image(arena, module, module->targets.items[i], &module->images[i]));
    return container_write(arena, &container);
}

static LLVMValueRef add_image_list(Arena *arena, Ir *ir, const Module *module) {
    LLVMValueRef *images = arena_array(arena, LLVMValueRef, module->targets.count);
    for (size_t i = 0; i < module->targets.count; i++) {
        if (!target_named(module->targets.items[i])->is_cpu) {
            images[i] = LLVMConstNull(ir->ptr);
            continue;
        }
        images[i] = LLVMAddGlobal(ir->module, ir->ptr, image_symbol(arena, module, module->targets.items[i]));
        LLVMSetVisibility(images[i], LLVMHiddenVisibility);
    }
    return ir_constant(ir, "ocelot.images", LLVMConstArray2(ir->ptr, images, module->targets.count));
}

static LLVMValueRef add_record(Arena *arena, Ir *ir, const Module *module) {
    Bytes bytes = write_container(arena, module);
    LLVMValueRef container =
        ir_constant(ir, "ocelot.container", LLVMConstStringInContext2(ir->context, bytes.data, bytes.size, true));
    LLVMSetSection(container, CONTAINER_SECTION);
    LLVMSetAlignment(container, CONTAINER_ALIGNMENT);
    LLVMValueRef fields[] = {ir_i64(ir, OCELOT_FORMAT_VERSION), container, ir_i64(ir, bytes.size),
                             add_image_list(arena, ir, module)};
    return ir_constant(ir, "ocelot.record", LLVMConstStructInContext(ir->context, fields, COUNT_OF(fields), false));
}

/* Lists a call of `service` in a section of functions that the loader runs. */
static void add_hook(Ir *ir, const char *section, const char *name, const char *service, LLVMValueRef record) {
    LLVMValueRef hook = plain_forwarder(ir, name, "v", ir_declare(ir, service, "vp"), &record);
    LLVMSetLinkage(hook, LLVMInternalLinkage);
    LLVMValueRef entry = ir_constant(ir, "ocelot.hook", hook);
    LLVMSetGlobalConstant(entry, false);
    LLVMSetSection(entry, section);
}

bool add_record_object(Arena *arena, Diag *diag, Module *module) {
    Ir ir = plain_create(module->symbol);
    LLVMValueRef record = add_record(arena, &ir, module);
    if (!module->is_substitute) {
        add_hook(&ir, ".init_array" PRIORITY, "ocelot.register", "ocelot_rt_register", record);
        add_hook(&ir, ".fini_array" PRIORITY, "ocelot.unregister", "ocelot_rt_unregister", record);
    }
    /* A pointer, since the loader may copy a library's variable into the program, and the record must stay put. Weak,
     * since the same PTX may be linked twice. */
    if (module->is_exported)
        LLVMSetLinkage(ir_constant(&ir, module->symbol, record), LLVMWeakAnyLinkage);
    return plain_finish(arena, diag, &ir, &module->outputs);
}
