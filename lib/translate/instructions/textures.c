/* Textures and surfaces. Each instruction calls a service with a handle. Its loads or stores come right after the call,
 * where transforms/canonicalize/direct_texels.c looks for them. */
#include "translate/translator.h"

#include <ocelot/abi.h>

enum { AXES = 3, CHANNELS = 4, HANDLE = 0, SAMPLER = 1, COORDINATES = 2 };
enum { LEVEL_OPERAND = 2, GRADIENT_OPERAND, OFFSET_OPERAND = 5, DEPTH_OPERAND };

/* The operand in brackets. */
typedef struct Location {
    Value handle, layer, at[AXES];
    uint32_t form;
    unsigned axes;
} Location;

static unsigned kind_of_reference(const PtxType *type) {
    if (type->kind != PTX_OPAQUE)
        return OCELOT_HANDLE_TEXTURE;
    return OCELOT_HANDLE_TEXTURE + (unsigned)ptx_word_index("texref|samplerref|surfref", type->name);
}

Value reference_handle(Translator *t, const PtxSymbol *reference) {
    if (t->dialect->gpus)
        refuse(t, reference->name, "texture and surface references");
    if (reference->space == PTX_PARAM)
        return load_from(t, (Access){.pointer = private_memory(t, reference)}, t->ir->i64);
    if (reference->binding && !t->dialect->gpus)
        return load_from(t, (Access){.pointer = symbol_pointer(t, reference->binding), .is_invariant = true},
                         t->ir->i64);
    return ir_i64(t->ir, OCELOT_UNBOUND_HANDLE + kind_of_reference(reference->type));
}

static Value element(Translator *t, const PtxOperand *vector, size_t index) {
    if (index < vector->items.count)
        return as_bits(t, read_operand(t, vector->items.items[index]));
    malformed(t, "'%s' needs more than %zu elements in this vector", t->mnemonic->text, vector->items.count);
    return word(t, 0);
}

static Location locate(Translator *t, size_t index) {
    static const uint32_t forms[] = {
        1,
        2,
        3,
        1 | OCELOT_IMAGE_LAYERED,
        2 | OCELOT_IMAGE_LAYERED,
        2 | OCELOT_IMAGE_CUBE,
        2 | OCELOT_IMAGE_CUBE | OCELOT_IMAGE_LAYERED,
        2,
        2,
    };
    PtxOperand *const *parts = operand(t, index)->items.items;
    Location location = {.handle = read_operand(t, parts[HANDLE]),
                         .form = forms[choice(t, "1d|2d|3d|a1d|a2d|cube|acube|2dms|a2dms")]};
    location.axes = location.form & OCELOT_IMAGE_CUBE ? AXES : location.form & OCELOT_IMAGE_DIMENSIONS;
    size_t first = (location.form & OCELOT_IMAGE_LAYERED) != 0;
    location.layer = first ? element(t, parts[COORDINATES], 0) : NULL;
    for (unsigned axis = 0; axis < AXES; axis++)
        location.at[axis] = axis < location.axes ? element(t, parts[COORDINATES], first + axis) : word(t, 0);
    return location;
}

static void put(Translator *t, Access lookup, size_t offset, Value value) {
    store_to(t, advance(t, lookup, offset), value);
}

static void put_vector(Translator *t, Access lookup, size_t offset, size_t index, unsigned count) {
    for (unsigned i = 0; i < count; i++)
        put(t, lookup, offset + i * sizeof(uint32_t), element(t, operand(t, index), i));
}

/* Stores the operands that only some lookups have, and returns their flags. */
static uint32_t put_options(Translator *t, Access lookup, const Location *location) {
    uint32_t form = t->mnemonic->types[1]->kind == PTX_SIGNED ? OCELOT_IMAGE_INTEGER : 0;
    if (location->layer)
        put(t, lookup, offsetof(OcelotLookup, layer), location->layer);
    if (has(t, "level")) {
        Value level = source(t, LEVEL_OPERAND);
        put(t, lookup, offsetof(OcelotLookup, level),
            form ? LLVMBuildSIToFP(t->builder, level, t->ir->f32, "") : level);
        form |= OCELOT_IMAGE_LEVEL;
    }
    if (has(t, "grad")) {
        put_vector(t, lookup, offsetof(OcelotLookup, gradients[0]), GRADIENT_OPERAND, location->axes);
        put_vector(t, lookup, offsetof(OcelotLookup, gradients[1]), GRADIENT_OPERAND + 1, location->axes);
        form |= OCELOT_IMAGE_GRADIENTS;
    }
    if (is_given(t, OFFSET_OPERAND) && location->form & OCELOT_IMAGE_CUBE) {
        malformed(t, "a cubemap lookup takes no offset");
    } else if (is_given(t, OFFSET_OPERAND)) {
        put_vector(t, lookup, offsetof(OcelotLookup, offsets), OFFSET_OPERAND, location->axes);
        form |= OCELOT_IMAGE_OFFSETS;
    }
    if (is(t, "tld4"))
        form |= OCELOT_IMAGE_GATHER | (uint32_t)choice(t, "r|g|b|a") << OCELOT_IMAGE_CHANNEL_SHIFT;
    return form;
}

/* Such lookups compile, but no call of CUDA makes a texture that they could read. */
static void fail_if_foreign(Translator *t) {
    if (has(t, "2dms|a2dms"))
        emit_failure(t, "the texture is not multisampled");
    else if (is_given(t, DEPTH_OPERAND))
        emit_failure(t, "the texture is not a depth texture");
    else if (operand(t, 1)->items.items[SAMPLER]->kind != PTX_OPERAND_ABSENT)
        emit_failure(t, "a separate sampler cannot be bound");
}

static void write_texel(Translator *t, Access lookup) {
    const PtxOperand *results = operand(t, 0)->kind == PTX_OPERAND_PAIR ? operand(t, 0)->items.items[0] : operand(t, 0);
    size_t lanes = t->type->lanes;
    Value channels[CHANNELS];
    bool is_half = t->type->bits / lanes == 16;
    for (size_t i = 0; i < CHANNELS; i++)
        channels[i] = load_from(t, advance(t, lookup, offsetof(OcelotLookup, result) + i * sizeof(uint32_t)),
                                is_half ? t->ir->f32 : llvm_type(t, t->type));
    for (size_t i = 0; is_half && i < CHANNELS; i++)
        channels[i] = encode_float(t, channels[i], t->type, ROUND_NEAREST, false);
    for (size_t i = 0; i < results->items.count; i++)
        write_operand(t, results->items.items[i], join(t, &channels[i * lanes], (unsigned)lanes));
    set_second_result(t, ir_int(t->ir->i1, true)); /* No texture is sparse. */
}

void emit_texture(Translator *t) {
    if (!t->body.lookup) {
        LLVMTypeRef type = LLVMArrayType2(t->ir->i32, sizeof(OcelotLookup) / sizeof(uint32_t));
        t->body.lookup = LLVMBuildAlloca(t->entry_builder, type, "lookup");
    }
    Access lookup = {.pointer = t->body.lookup};
    Location location = locate(t, 1);
    Value form = word(t, location.form | put_options(t, lookup, &location));
    fail_if_foreign(t);
    MARK(t, TEXTURE, location.handle, form, location.at[0], location.at[1], location.at[2], lookup.pointer);
    write_texel(t, lookup);
}

static Value query(Translator *t, Value handle, int which, Value level) {
    return MARK(t, IMAGE_QUERY, handle, word(t, (uint64_t)which), level);
}

void emit_image_query(Translator *t) {
    int which = choice(t, "width|height|depth|channel_data_type|channel_order|normalized_coords|array_size|"
                          "num_mipmap_levels|num_samples|force_unnormalized_coords|filter_mode|"
                          "addr_mode_0|addr_mode_1|addr_mode_2|memory_layout");
    Value handle = read_operand(t, operand(t, 1)->items.items[HANDLE]);
    set_result(t, query(t, handle, which, is_given(t, 2) ? source(t, 2) : word(t, 0)));
}

void emit_istypep(Translator *t) {
    set_result(t, compare_with(t, LLVMIntEQ, query(t, source(t, 1), OCELOT_QUERY_KIND, word(t, 0)),
                               kind_of_reference(t->type)));
}

/* A surface's layer is its third coordinate. */
static Location locate_in_surface(Translator *t, size_t index) {
    static const uint32_t bounds[] = {0, 0, OCELOT_IMAGE_CLAMP, OCELOT_IMAGE_ZERO};
    Location location = locate(t, index);
    location.form |= bounds[choice(t, "trap|clamp|zero") + 1] | (is(t, "suld") ? 0 : OCELOT_IMAGE_WRITE);
    if (location.layer)
        location.at[2] = location.layer;
    return location;
}

static Access surface_access(Translator *t, Location location) {
    Value bytes = word(t, t->type->bits / 8 * (uint64_t)t->mnemonic->vector_length), *at = location.at;
    Value pointer = MARK(t, SURFACE, location.handle, word(t, location.form), at[0], at[1], at[2], bytes);
    return (Access){.pointer = pointer, .memory = IR_MEMORY_GLOBAL};
}

void emit_surface_load(Translator *t) {
    Access access = surface_access(t, locate_in_surface(t, 1));
    Value values[CHANNELS];
    unsigned count = t->mnemonic->vector_length;
    for (unsigned i = 0; i < count; i++)
        values[i] = load_from(t, advance(t, access, i * t->type->bits / 8), llvm_type(t, t->type));
    for (unsigned i = 0; i < count; i++)
        write_operand(t, operand(t, 0)->items.items[i], values[i]);
}

void emit_surface_store(Translator *t) {
    Access access = surface_access(t, locate_in_surface(t, 0));
    for (unsigned i = 0; i < t->mnemonic->vector_length; i++)
        store_to(t, advance(t, access, i * t->type->bits / 8), element(t, operand(t, 1), i));
}

void emit_formatted_store(Translator *t) {
    Location location = locate_in_surface(t, 0);
    Value channels[CHANNELS], *at = location.at;
    for (unsigned i = 0; i < CHANNELS; i++)
        channels[i] = i < t->mnemonic->vector_length ? element(t, operand(t, 1), i) : word(t, 0);
    MARK(t, SURFACE_STORE, location.handle, word(t, location.form), at[0], at[1], at[2], join(t, channels, 2),
         join(t, channels + 2, 2));
}

/* The surface's format says whether the comparison is signed. Both are made, one with a value that changes nothing. */
static void update_extreme(Translator *t, Access access, Value handle, Value value) {
    Value type = query(t, handle, OCELOT_QUERY_CHANNEL_TYPE, word(t, 0));
    Value is_sint = compare_with(t, LLVMIntULT, apply_with(t, LLVMSub, type, OCELOT_CHANNEL_SINT8), 3);
    unsigned bits = t->type->bits;
    Value neutral = like(value, has(t, "min") ? -1 : 0);
    Value signed_neutral = apply(t, LLVMXor, neutral, apply_with(t, LLVMShl, like(value, 1), bits - 1));
    t->type = ptx_sized_type(PTX_SIGNED, bits);
    update_atomically(t, access, pick(t, is_sint, value, signed_neutral));
    t->type = ptx_sized_type(PTX_UNSIGNED, bits);
    update_atomically(t, access, pick(t, is_sint, neutral, value));
}

void emit_surface_reduce(Translator *t) {
    Location location = locate_in_surface(t, 0);
    if (has(t, "p"))
        location.form |= OCELOT_IMAGE_SCALED;
    Access access = surface_access(t, location);
    if (t->type->kind == PTX_BITS && has(t, "min|max"))
        update_extreme(t, access, location.handle, source(t, 1));
    else
        update_atomically(t, access, source(t, 1));
}
