/* Turns a texture or surface access that names one texel into an ordinary access, which gets its shape as any other.
 *
 *     v = tex1Dfetch(t, i)    =>    v = i < width ? image(t)->base[i] : tex1Dfetch(t, i)
 *
 * The use of the result suggests a format. The width is zero unless the texture has that format and no filter, so the
 * service still sees all other textures, the edges and every mistake. Float coordinates qualify if they are sums of
 * integers and constants.
 *
 * Translation leaves a service's accesses right after it, in its basic block. Keeps canonical loops. */
#include "transforms/canonicalize/direct_texels.h"

#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/canonicalize/nans.h"
#include "transforms/late/lines.h"
#include "transforms/serialize/context.h"

#include <math.h>

enum { AXES = 3, CHANNELS = 4, WORD_BYTES = 4, MAX_ACCESSES = 4, MAX_USE_DEPTH = 4 };
enum { HANDLE, FORM, COORDINATES, LOOKUP = COORDINATES + AXES, SURFACE_BYTES = LOOKUP }; /* The markers' operands. */
/* Within these limits a float holds every partial sum exactly. */
enum { MAX_SUM_DEPTH = 4, MAX_TERM = 1 << 17, STEPS_IN_ONE = 4 };

/* A call of a service, and the loads or stores at the address that it fills or returns. */
typedef struct Site {
    Ir *ir;
    LLVMValueRef call, pointer;
    uint32_t form;
    LLVMValueRef accesses[MAX_ACCESSES];
    int64_t offsets[MAX_ACCESSES];
    unsigned count;

    unsigned channels, bytes; /* Of the texel that is expected. A surface access is one channel. */
    LLVMValueRef base, sizes[AXES], strides[AXES];
    LLVMValueRef at[AXES], is_exact; /* Integers, and whether they stand for the coordinates. */
} Site;

/* A coordinate is `whole` + `constant`. */
typedef struct Sum {
    LLVMValueRef whole, is_exact;
    double constant;
    unsigned terms;
    bool has_unsigned_term;
} Sum;

static bool is_service(LLVMValueRef inst) {
    return marker_of(inst) == MARKER_TEXTURE || marker_of(inst) == MARKER_SURFACE;
}

static bool is_texture(const Site *site) {
    return marker_of(site->call) == MARKER_TEXTURE;
}

static void find_accesses(Site *site) {
    for (LLVMValueRef inst = site->call; (inst = LLVMGetNextInstruction(inst)) && !is_service(inst);) {
        if (!LLVMIsALoadInst(inst) && (!LLVMIsAStoreInst(inst) || is_texture(site)))
            continue;
        LLVMValueRef pointer = ir_pointer_of(inst);
        int64_t offset = 0;
        if (LLVMIsAGetElementPtrInst(pointer) && ir_is_int(LLVMGetOperand(pointer, 1), &offset))
            pointer = LLVMGetOperand(pointer, 0);
        if (pointer == site->pointer) {
            site->accesses[site->count] = inst;
            site->offsets[site->count++] = offset;
        }
    }
}

static LLVMValueRef build_image(Ir *ir, LLVMValueRef handle) {
    static const char TABLE[] = "ocelot_rt_images", NONE[] = "ocelot.no.image";
    LLVMValueRef table = LLVMGetNamedGlobal(ir->module, TABLE)
                             ?: LLVMAddGlobal(ir->module, LLVMArrayType2(ir->ptr, OCELOT_MAX_IMAGES), TABLE);
    LLVMValueRef zeros = LLVMConstNull(LLVMArrayType2(ir->i64, sizeof(OcelotImage) / sizeof(uint64_t)));
    LLVMValueRef none = LLVMGetNamedGlobal(ir->module, NONE) ?: ir_constant(ir, NONE, zeros);
    LLVMValueRef is_small = LLVMBuildICmp(ir->builder, LLVMIntULT, handle, ir_i64(ir, OCELOT_MAX_IMAGES), "");
    LLVMValueRef index = LLVMBuildSelect(ir->builder, is_small, handle, ir_i64(ir, 0), "");
    LLVMValueRef image = load_fixed_field(ir, ir->ptr, LLVMBuildGEP2(ir->builder, ir->ptr, table, &index, 1, ""), 0);
    return LLVMBuildSelect(ir->builder, LLVMBuildIsNull(ir->builder, image, ""), none, image, "image");
}

static LLVMValueRef usable_width(const Site *site, LLVMValueRef image) {
    Ir *ir = site->ir;
    if (!is_texture(site))
        return LLVMBuildAnd(ir->builder, LOAD_FIELD(ir, i32, image, OcelotImage, surface_bytes),
                            ir_i32(ir, -site->bytes), "");
    LLVMValueRef layout = site->form & OCELOT_IMAGE_INTEGER ? LOAD_FIELD(ir, i32, image, OcelotImage, fetched_layout)
                                                            : LOAD_FIELD(ir, i32, image, OcelotImage, sampled_layout);
    LLVMValueRef expected = ir_i32(ir, OCELOT_TEXEL_LAYOUT(site->channels, site->bytes));
    return LLVMBuildSelect(ir->builder, LLVMBuildICmp(ir->builder, LLVMIntEQ, layout, expected, ""),
                           LOAD_FIELD(ir, i32, image, OcelotImage, width), ir_i32(ir, 0), "");
}

/* Any handle has an image, so it is read where the handle is made, which is mostly outside all loops. */
static void read_image(Site *site) {
    Ir *ir = site->ir;
    LLVMValueRef handle = LLVMGetOperand(site->call, HANDLE);
    if (LLVMIsAInstruction(handle))
        ir_position_after(ir, handle);
    LLVMValueRef image = build_image(ir, handle);
    site->base = LOAD_FIELD(ir, ptr, image, OcelotImage, base);
    site->sizes[0] = usable_width(site, image);
    site->sizes[1] = LOAD_FIELD(ir, i32, image, OcelotImage, height);
    site->sizes[2] = LOAD_FIELD(ir, i32, image, OcelotImage, depth);
    site->strides[0] = ir_i64(ir, is_texture(site) ? site->channels * site->bytes : 1);
    site->strides[1] = LOAD_FIELD(ir, i64, image, OcelotImage, pitch);
    site->strides[2] = LOAD_FIELD(ir, i64, image, OcelotImage, slice);
}

static LLVMValueRef and_below(Ir *ir, LLVMValueRef condition, LLVMValueRef value, LLVMValueRef limit) {
    return LLVMBuildAnd(ir->builder, condition, LLVMBuildICmp(ir->builder, LLVMIntULT, value, limit, ""), "");
}

static bool add_integer(Ir *ir, Sum *sum, LLVMValueRef conversion, bool is_negated) {
    LLVMValueRef term = LLVMGetOperand(conversion, 0);
    bool is_signed = ir_opcode(conversion) == LLVMSIToFP;
    if (LLVMGetIntTypeWidth(LLVMTypeOf(term)) > 32)
        return false;
    term = LLVMBuildIntCast2(ir->builder, term, ir->i32, is_signed, "");
    sum->whole = LLVMBuildBinOp(ir->builder, is_negated ? LLVMSub : LLVMAdd, sum->whole, term, "");
    LLVMValueRef biased = LLVMBuildAdd(ir->builder, term, ir_i32(ir, is_signed ? MAX_TERM : 0), "");
    sum->is_exact = and_below(ir, sum->is_exact, biased, ir_i32(ir, is_signed ? 2 * MAX_TERM : MAX_TERM));
    sum->terms++;
    sum->has_unsigned_term |= !is_signed;
    return true;
}

static bool add_terms(Ir *ir, Sum *sum, LLVMValueRef value, bool is_negated, unsigned depth) {
    LLVMOpcode opcode = ir_opcode(value);
    if (LLVMIsAConstantFP(value)) {
        double constant = LLVMConstRealGetDouble(value, &(LLVMBool){0});
        sum->constant += is_negated ? -constant : constant;
        return fabs(constant) < MAX_TERM && constant * STEPS_IN_ONE == floor(constant * STEPS_IN_ONE);
    }
    if (opcode == LLVMSIToFP || opcode == LLVMUIToFP)
        return add_integer(ir, sum, value, is_negated);
    return (opcode == LLVMFAdd || opcode == LLVMFSub) && depth < MAX_SUM_DEPTH &&
           add_terms(ir, sum, LLVMGetOperand(value, 0), is_negated, depth + 1) &&
           add_terms(ir, sum, LLVMGetOperand(value, 1), is_negated != (opcode == LLVMFSub), depth + 1);
}

/* NULL unless the bits are a float's. Which NaN a coordinate is makes no difference. */
static LLVMValueRef float_behind(Ir *ir, LLVMValueRef bits) {
    if (LLVMIsAConstant(bits))
        return LLVMConstBitCast(bits, ir->f32);
    if (!LLVMIsABitCastInst(bits))
        return NULL;
    LLVMValueRef value = LLVMGetOperand(bits, 0);
    return canonicalizes_nan(value) ? LLVMGetOperand(value, 0) : value;
}

static bool round_coordinate_down(Site *site, unsigned axis) {
    Ir *ir = site->ir;
    LLVMValueRef value = float_behind(ir, site->at[axis]);
    Sum sum = {ir_i32(ir, 0), .is_exact = ir_int(ir->i1, true)};
    if (!value || !add_terms(ir, &sum, value, false, 0))
        return false;
    site->at[axis] = LLVMBuildAdd(ir->builder, sum.whole, ir_i32(ir, (uint64_t)(int64_t)floor(sum.constant)), "");
    /* One signed term is small if the sum is inside the texture. */
    if (sum.terms > 1 || sum.has_unsigned_term)
        site->is_exact = LLVMBuildAnd(ir->builder, site->is_exact, sum.is_exact, "");
    return true;
}

/* The bits of a word that can matter. */
static uint32_t demanded_bits(LLVMValueRef value, unsigned depth) {
    uint32_t demanded = 0;
    ir_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        LLVMOpcode opcode = depth < MAX_USE_DEPTH ? ir_opcode(user) : 0;
        int64_t constant;
        if (opcode == LLVMTrunc)
            demanded |= demanded_bits(user, depth + 1) & ((1U << LLVMGetIntTypeWidth(LLVMTypeOf(user))) - 1);
        else if (opcode == LLVMAnd && ir_is_int(LLVMGetOperand(user, 1), &constant))
            demanded |= demanded_bits(user, depth + 1) & (uint32_t)constant;
        else if (opcode == LLVMShl && ir_is_int(LLVMGetOperand(user, 1), &constant) && (uint64_t)constant < 32)
            demanded |= demanded_bits(user, depth + 1) >> constant;
        else
            return UINT32_MAX;
    }
    return demanded;
}

/* Also tells the service which channels to leave out. */
static void guess_format(Site *site) {
    unsigned used = (unsigned)(site->offsets[site->count - 1] / WORD_BYTES) + 1;
    uint32_t demanded = 0, unused = (CHANNELS - used) * OCELOT_IMAGE_ONE_UNUSED;
    for (unsigned i = 0; i < site->count; i++)
        demanded |= demanded_bits(site->accesses[i], 0);
    site->channels = used > 2 ? CHANNELS : used;
    site->bytes = !demanded || demanded > UINT16_MAX ? WORD_BYTES : demanded > UINT8_MAX ? 2 : 1;
    LLVMSetOperand(site->call, FORM, ir_i32(site->ir, site->form | unused));
}

static bool plan_lookup(Site *site) {
    guess_format(site);
    if (site->form & ~(uint32_t)(OCELOT_IMAGE_DIMENSIONS | OCELOT_IMAGE_INTEGER))
        return false;
    for (unsigned axis = 0; axis < AXES && !(site->form & OCELOT_IMAGE_INTEGER); axis++)
        if (!round_coordinate_down(site, axis))
            return false;
    return true;
}

static bool plan_surface_access(Site *site) {
    Ir *ir = site->ir;
    site->bytes = (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(site->call, SURFACE_BYTES));
    LLVMValueRef excess = LLVMBuildAnd(ir->builder, site->at[0], ir_i32(ir, site->bytes - 1), "");
    site->is_exact = LLVMBuildIsNull(ir->builder, excess, "");
    return !(site->form & OCELOT_IMAGE_SCALED);
}

static LLVMValueRef is_inside(const Site *site) {
    Ir *ir = site->ir;
    LLVMValueRef inside = ir_int(ir->i1, true);
    for (unsigned axis = 0; axis < AXES; axis++)
        if (!axis || !LLVMIsNull(site->at[axis]))
            inside = and_below(ir, inside, site->at[axis], site->sizes[axis]);
    return LLVMBuildAnd(ir->builder, inside, site->is_exact, "inside");
}

static LLVMValueRef texel_address(const Site *site) {
    Ir *ir = site->ir;
    LLVMValueRef address = site->base;
    for (unsigned axis = AXES; axis--;) {
        LLVMValueRef index = LLVMBuildSExt(ir->builder, site->at[axis], ir->i64, "");
        address = ir_offset(ir, address, LLVMBuildMul(ir->builder, index, site->strides[axis], ""));
    }
    return address;
}

static LLVMValueRef repeat_access(const Site *site, unsigned index, LLVMValueRef pointer) {
    pointer = field_address(site->ir, pointer, (size_t)site->offsets[index]);
    LLVMValueRef copy = ir_copy(site->ir, site->accesses[index]);
    LLVMSetOperand(copy, LLVMIsAStoreInst(copy) != NULL, pointer);
    return copy;
}

/* No use sees how a narrow channel is extended. */
static LLVMValueRef access_directly(const Site *site, unsigned index, LLVMValueRef texel) {
    Ir *ir = site->ir;
    bool is_narrow = is_texture(site) && site->bytes < WORD_BYTES;
    LLVMValueRef access =
        is_narrow
            ? LLVMBuildLoad2(ir->builder, site->bytes == 1 ? ir->i8 : ir->i16,
                             field_address(ir, texel, (size_t)site->offsets[index] / WORD_BYTES * site->bytes), "")
            : repeat_access(site, index, texel);
    ir_tag_access(ir, access, IR_MEMORY_GLOBAL);
    return is_narrow ? LLVMBuildZExt(ir->builder, access, ir->i32, "") : access;
}

/* The runtime ends the kernel at a surface's edge, or ignores the access, unless it clamps. */
static void call_service(const Site *site, LLVMValueRef *results) {
    LLVMValueRef call = ir_copy(site->ir, site->call);
    for (unsigned i = 0; i < site->count; i++) {
        if (is_texture(site) || site->form & OCELOT_IMAGE_CLAMP)
            results[i] = repeat_access(site, i, is_texture(site) ? site->pointer : call);
        else
            results[i] = LLVMConstNull(ir_accessed_type(site->accesses[i]));
    }
}

static void add_direct_path(const Site *site) {
    Ir *ir = site->ir;
    LLVMValueRef direct[MAX_ACCESSES], served[MAX_ACCESSES];
    /* What a store writes may be made only just before it. */
    LLVMValueRef place = site->accesses[LLVMIsAStoreInst(site->accesses[0]) ? site->count - 1 : 0];
    LLVMBasicBlockRef rest = LLVMGetInstructionParent(place);
    ir_split_head(ir, place);
    take_line_of(ir, site->call);
    IrIf branch = ir_if(ir, is_inside(site), ODDS_LIKELY);
    LLVMValueRef address = texel_address(site);
    for (unsigned i = 0; i < site->count; i++)
        direct[i] = access_directly(site, i, address);
    ir_else(ir, &branch);
    call_service(site, served);
    ir_end_if(ir, &branch);
    for (unsigned i = 0; i < site->count; i++) {
        if (LLVMIsALoadInst(site->accesses[i]))
            LLVMReplaceAllUsesWith(site->accesses[i], ir_merge(ir, &branch, direct[i], served[i]));
        LLVMInstructionEraseFromParent(site->accesses[i]);
    }
    LLVMBuildBr(ir->builder, rest);
    if (!is_texture(site))
        LLVMReplaceAllUsesWith(site->call, LLVMGetPoison(ir->ptr));
    LLVMInstructionEraseFromParent(site->call);
}

static void rewrite(Ir *ir, LLVMValueRef call) {
    Site site = {ir, call, .form = (uint32_t)LLVMConstIntGetZExtValue(LLVMGetOperand(call, FORM)),
                 .is_exact = ir_int(ir->i1, true)};
    site.pointer = is_texture(&site) ? LLVMGetOperand(call, LOOKUP) : call;
    for (unsigned axis = 0; axis < AXES; axis++)
        site.at[axis] = LLVMGetOperand(call, COORDINATES + axis);
    find_accesses(&site);
    LLVMPositionBuilderBefore(ir->builder, call);
    if (site.count && (is_texture(&site) ? plan_lookup(&site) : plan_surface_access(&site))) {
        read_image(&site);
        add_direct_path(&site);
    }
}

void access_texels_directly(Ir *ir, LLVMValueRef function) {
    Arena arena = {0};
    ValueVec calls = {0};
    ir_each_inst_in_function(inst, function)
        if (is_service(inst))
            vec_push(&arena, &calls, inst);
    vec_each(call, &calls)
        rewrite(ir, *call);
    if (calls.count)
        ir_run_function_passes(function, "instsimplify,early-cse,adce,lcssa");
    arena_free(&arena);
}
