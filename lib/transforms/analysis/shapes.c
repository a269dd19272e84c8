/* The shape of one instruction's result, given those of its operands.
 *
 * PTX arithmetic wraps, so addition and multiplication keep strides exactly. Anything that cuts a value at some bit
 * (an extension, a mask, a right shift, a division) keeps a shape only while the lanes of a row agree above that
 * bit. Where known bits do not prove it, the shape is speculated, and the gang checks it. */
#include "transforms/analysis/analysis.h"
#include "transforms/analysis/effects.h"
#include "transforms/serialize/context.h"

enum { MAX_SPECULATION_DEPTH = 12, THREAD_ID_BITS = 11 };

/* Large enough for an index that was shifted into the top half, as nvcc does to extend it. */
static const int64_t MAX_SPECULATED_STRIDE = 1LL << 48;

static const Shape VARYING = {.kind = SHAPE_VARYING};
static const Shape UNIFORM = {.kind = SHAPE_AFFINE, .bits = 64};

/* The instruction at hand. `a` and `b` are its first two operands, both affine. */
typedef struct Operation {
    const Analysis *analysis;
    LLVMValueRef inst;
    unsigned width; /* Of the result; 0 unless it is a pointer or an integer of 2 to 64 bits. */
    Shape a, b;
    bool b_is_constant;
    int64_t constant;
} Operation;

static uint8_t least(unsigned a, unsigned b) {
    return (uint8_t)(a < b ? a : b);
}

static uint8_t most(unsigned a, unsigned b) {
    return (uint8_t)(a > b ? a : b);
}

static unsigned width_of(LLVMValueRef value) {
    LLVMTypeRef type = LLVMTypeOf(value);
    if (LLVMGetTypeKind(type) == LLVMPointerTypeKind)
        return 64;
    unsigned bits = LLVMGetTypeKind(type) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(type) : 0;
    return bits > 1 && bits <= 64 ? bits : 0;
}

static unsigned bits_needed(uint64_t value) {
    return value ? 64 - (unsigned)__builtin_clzll(value) : 0;
}

static uint64_t low_bits(unsigned count) {
    return count < 64 ? (1ULL << count) - 1 : ~0ULL;
}

LLVMValueRef shifted_operand(const Analysis *analysis, LLVMValueRef value) {
    LLVMOpcode opcode = ir_opcode(value);
    if (opcode == LLVMPtrToInt || opcode == LLVMIntToPtr)
        return width_of(value) == width_of(LLVMGetOperand(value, 0)) ? LLVMGetOperand(value, 0) : NULL;
    if (opcode != LLVMAdd && opcode != LLVMSub && !gep_scale(analysis, value))
        return NULL;
    LLVMValueRef a = LLVMGetOperand(value, 0), b = LLVMGetOperand(value, 1);
    if (!shape_of(analysis, b).speculated)
        return a;
    bool commutes = opcode == LLVMAdd || gep_scale(analysis, value) == 1;
    return commutes && !shape_of(analysis, a).speculated ? b : NULL;
}

/* How many low bits the lanes of a row can differ in, if the base has none of them set. */
static unsigned lane_field(const Operation *op, Shape shape) {
    if (shape.stride < 0 || shape.stride > MAX_SPECULATED_STRIDE)
        return UINT8_MAX;
    return bits_needed((uint64_t)shape.stride * (op->analysis->form.row_lanes - 1));
}

/* Whether the lanes of a row surely agree in all bits from `bit` up. */
static bool agrees_from(const Operation *op, Shape shape, unsigned bit) {
    unsigned field = lane_field(op, shape);
    return field <= bit && field <= shape.zeros;
}

/* Low bits that are zero in every lane. */
static unsigned lane_zeros(Shape shape) {
    return shape.stride ? least(shape.zeros, (unsigned)__builtin_ctzll((uint64_t)shape.stride)) : shape.zeros;
}

static Shape affine(uint64_t stride, unsigned zeros, unsigned bits) {
    return (Shape){.kind = SHAPE_AFFINE, .stride = (int64_t)stride, .zeros = least(zeros, 64), .bits = least(bits, 64)};
}

static Shape rising(Shape shape) {
    return affine(shape.stride < 0 ? 0 - (uint64_t)shape.stride : (uint64_t)shape.stride, 0, 0);
}

/* For an operation that never falls as its strided operand rises, short of wrapping, or that wraps visibly. */
static Shape unless_proved(const Operation *op, bool is_proved, Shape shape, Check check) {
    if (is_proved)
        return shape;
    unsigned operand_width = width_of(LLVMGetOperand(op->inst, 0));
    if (op->b.stride || lane_field(op, rising(op->a)) >= operand_width)
        return VARYING;
    shape.speculated = true;
    shape.check = check;
    return shape;
}

static Shape sum(Shape a, Shape b) {
    unsigned bits = a.bits && b.bits ? most(a.bits, b.bits) + 1U : most(a.bits, b.bits);
    return affine((uint64_t)a.stride + (uint64_t)b.stride, least(a.zeros, b.zeros), bits);
}

static Shape scaled(Shape a, uint64_t factor) {
    unsigned zeros = factor ? (unsigned)__builtin_ctzll(factor) : 64;
    return affine((uint64_t)a.stride * factor, a.zeros + zeros, a.bits + bits_needed(factor - 1));
}

static Shape product(const Operation *op) {
    if (op->b_is_constant)
        return scaled(op->a, (uint64_t)op->constant);
    return op->a.stride || op->b.stride ? VARYING : affine(0, op->a.zeros + op->b.zeros, op->a.bits + op->b.bits);
}

bool is_shared_offset(const Analysis *analysis, LLVMValueRef value) {
    ir_each_use(use, value) {
        LLVMValueRef user = LLVMGetUser(use);
        if (gep_scale(analysis, user) != 1 || marker_of(LLVMGetOperand(user, 0)) != MARKER_SHARED_WINDOW)
            return false;
    }
    return width_of(LLVMGetOperand(value, 0)) == 32;
}

static Shape extension(const Operation *op, bool is_signed) {
    unsigned from = width_of(LLVMGetOperand(op->inst, 0));
    if (!from)
        return affine(0, 0, is_signed || LLVMTypeOf(LLVMGetOperand(op->inst, 0)) != op->analysis->ir->i1 ? 64 : 1);
    bool is_small = op->a.bits < from;
    Shape shape = affine((uint64_t)op->a.stride, op->a.zeros, is_small || !is_signed ? least(op->a.bits, from) : 64);
    /* A `.shared` address that wrapped in one lane would be far outside the window in all of them. */
    bool is_shared = is_signed && lane_field(op, rising(op->a)) < 24 && is_shared_offset(op->analysis, op->inst);
    bool is_proved = is_small || agrees_from(op, op->a, from - 1) || is_shared;
    return unless_proved(op, is_proved, shape, is_signed ? CHECK_SIGNED_ENDS : CHECK_UNSIGNED_ENDS);
}

static Shape right_shift(const Operation *op, bool is_signed) {
    if (!op->b_is_constant || (uint64_t)op->constant >= op->width)
        return op->a.stride || op->b.stride ? VARYING : affine(0, 0, op->a.bits);
    unsigned count = (unsigned)op->constant, bits = least(op->a.bits, op->width);
    bool is_small = bits < op->width;
    unsigned left = is_signed && !is_small ? 64 : most(bits, count) - count;
    Shape shape = affine(0, left ? most(op->a.zeros, count) - count : 64, left);
    Check check = is_signed ? CHECK_SIGNED_ENDS : CHECK_UNSIGNED_ENDS;
    if (lane_field(op, op->a) <= count)
        return unless_proved(op, !left || agrees_from(op, op->a, count), shape, check);
    if ((uint64_t)op->a.stride & low_bits(count))
        return VARYING;
    shape.stride = op->a.stride >> count;
    return unless_proved(op, is_small || agrees_from(op, op->a, op->width - 1), shape, check);
}

static Shape masked(const Operation *op) {
    Shape shape = affine(0, most(op->a.zeros, op->b.zeros), least(op->a.bits, op->b.bits));
    if (shape.zeros >= shape.bits)
        shape.zeros = 64;
    if (!op->a.stride && !op->b.stride)
        return shape;
    unsigned field = lane_field(op, op->a);
    if (!op->b_is_constant || field > op->width)
        return VARYING;
    unsigned fixed = (unsigned)__builtin_ctzll((uint64_t)op->a.stride);
    uint64_t mask = (uint64_t)op->constant, lane_bits = low_bits(field) & ~low_bits(fixed);
    if (op->b.bits <= fixed)
        return shape;
    if ((mask & lane_bits) == lane_bits)
        shape.stride = op->a.stride;
    else if (mask & lane_bits)
        return VARYING;
    /* The ends of a row tell the truth only if the mask is all ones, or all zeros, from the lanes' bits to its edge.
     */
    uint64_t edge = (shape.stride ? mask | low_bits(fixed) : ~mask) & low_bits(op->width);
    bool is_proved = agrees_from(op, op->a, field);
    return is_proved || (edge & (edge + 1)) == 0 ? unless_proved(op, is_proved, shape, CHECK_UNSIGNED_ENDS) : VARYING;
}

/* Whether `or` and `xor` with `other` leave the bits in which the lanes of `strided` differ alone. */
static bool spares_lanes(const Operation *op, Shape strided, Shape other) {
    unsigned field = lane_field(op, strided);
    return !other.stride && agrees_from(op, strided, field) && other.zeros >= field;
}

static Shape merged_bits(const Operation *op) {
    Shape a = op->a, b = op->b;
    Shape shape = affine((uint64_t)a.stride + (uint64_t)b.stride, least(a.zeros, b.zeros), most(a.bits, b.bits));
    if (ir_opcode(op->inst) == LLVMXor && op->b_is_constant && op->constant == -1)
        return affine(0 - (uint64_t)a.stride, 0, 64);
    bool are_disjoint = a.bits <= lane_zeros(b) || b.bits <= lane_zeros(a);
    return are_disjoint || spares_lanes(op, a, b) || spares_lanes(op, b, a) ? shape : VARYING;
}

/* Dividing a thread's index by a size usually gives one quotient for the whole row. */
static Shape division(const Operation *op, bool is_remainder, bool is_signed) {
    Shape shape = affine(is_remainder ? (uint64_t)op->a.stride : 0, 0, is_signed ? 64 : op->a.bits);
    if (!op->a.stride && !op->b.stride)
        return shape;
    if (op->a.stride != 1 || (op->b_is_constant && (uint64_t)op->constant < op->analysis->form.row_lanes))
        return VARYING;
    return unless_proved(op, false, shape, is_signed ? CHECK_SIGNED_ENDS : CHECK_UNSIGNED_ENDS);
}

/* Whether `limit` cannot fall between two lanes of a row, when `strided < limit` is asked. */
static bool is_row_boundary(const Operation *op, Shape strided, LLVMValueRef limit, bool is_inclusive) {
    Shape shape = shape_of(op->analysis, limit);
    unsigned field = lane_field(op, strided);
    int64_t constant;
    if (shape.stride || field >= width_of(limit) || !agrees_from(op, strided, field))
        return false;
    return is_inclusive ? ir_is_int(limit, &constant) && (~(uint64_t)constant & low_bits(field)) == 0
                        : shape.zeros >= field;
}

static Shape comparison(const Operation *op) {
    LLVMIntPredicate test = LLVMGetICmpPredicate(op->inst);
    if (op->a.stride == op->b.stride)
        return !op->a.stride || test == LLVMIntEQ || test == LLVMIntNE ? UNIFORM : VARYING;
    if (test == LLVMIntEQ || test == LLVMIntNE)
        return VARYING;
    bool is_inclusive = test == LLVMIntULE || test == LLVMIntSLE || test == LLVMIntUGT || test == LLVMIntSGT;
    bool agrees = is_row_boundary(op, op->a, LLVMGetOperand(op->inst, 1), is_inclusive) ||
                  is_row_boundary(op, op->b, LLVMGetOperand(op->inst, 0), !is_inclusive);
    return agrees ? UNIFORM : VARYING;
}

static Shape either(Shape a, Shape b) {
    if (a.kind == SHAPE_UNSEEN || b.kind == SHAPE_UNSEEN)
        return a.kind == SHAPE_UNSEEN ? b : a;
    if (a.kind == SHAPE_VARYING || b.kind == SHAPE_VARYING || a.stride != b.stride)
        return VARYING;
    Shape shape = affine((uint64_t)a.stride, least(a.zeros, b.zeros), most(a.bits, b.bits));
    shape.per_row = a.per_row || b.per_row;
    shape.speculated = a.speculated || b.speculated;
    return shape;
}

static Shape lane_checked(const Analysis *analysis, int64_t stride) {
    Shape shape = affine((uint64_t)stride, 0, 64);
    shape.per_row = analysis->form.rows > 1;
    shape.speculated = true;
    shape.check = CHECK_LANES;
    return shape;
}

/* Lanes choose between values of one stride, and in practice often choose alike. Constants stand for "unused". */
static Shape lane_checked_choice(const Analysis *analysis, LLVMValueRef inst, unsigned first_choice) {
    Shape common = {.kind = SHAPE_UNSEEN};
    for (unsigned i = first_choice; i < (unsigned)LLVMGetNumOperands(inst); i++)
        if (!LLVMIsAConstant(LLVMGetOperand(inst, i)))
            common = either(common, shape_of(analysis, LLVMGetOperand(inst, i)));
    if (common.kind != SHAPE_AFFINE || !common.stride)
        return VARYING;
    return lane_checked(analysis, common.stride);
}

static Shape phi_shape(const Analysis *analysis, LLVMValueRef phi) {
    const Node *node = cfg_node_of(analysis->cfg, phi);
    Shape shape = {.kind = SHAPE_UNSEEN};
    for (unsigned i = 0; i < LLVMCountIncoming(phi); i++)
        shape = either(shape, shape_of(analysis, LLVMGetIncomingValue(phi, i)));
    if (node_is_header(node)) {
        shape.bits = 64;
        return shape;
    }
    return flow_of(analysis, node)->is_join || shape.kind == SHAPE_VARYING ? lane_checked_choice(analysis, phi, 0)
                                                                           : shape;
}

static Shape special_shape(GangForm form, unsigned special) {
    if (!special_is_per_thread(special)) {
        bool is_size = special >= SPECIAL_NTID && special < SPECIAL_CTAID;
        bool is_tiled = special == SPECIAL_NTID && form.layout == OCELOT_LAYOUT_TILES;
        return affine(0, is_tiled ? bits_needed(form.row_lanes - 1) : 0, is_size ? THREAD_ID_BITS : 64);
    }
    bool runs_along_x = special == SPECIAL_TID || special == SPECIAL_THREAD_INDEX;
    bool is_aligned = special == SPECIAL_TID ? form.layout != OCELOT_LAYOUT_LINEAR
                                             : runs_along_x && (form.is_warp || form.layout != OCELOT_LAYOUT_ROWS);
    Shape shape = affine(runs_along_x, is_aligned ? bits_needed(form.row_lanes - 1) : 0, THREAD_ID_BITS);
    shape.per_row = form.rows > 1 && (special == SPECIAL_TID + 1 || special == SPECIAL_THREAD_INDEX);
    if (form.layout == OCELOT_LAYOUT_LINEAR && special != SPECIAL_THREAD_INDEX) {
        shape.speculated = true;
        shape.check = CHECK_LANES;
    }
    return shape;
}

static Shape uniform_if(const Analysis *analysis, LLVMValueRef operand) {
    return shape_is_uniform(shape_of(analysis, operand)) ? UNIFORM : VARYING;
}

static Shape marker_shape(const Analysis *analysis, LLVMValueRef call) {
    if (spans_warps(analysis->form) && marker_class_of(call) == MARKER_CLASS_COLLECTIVE)
        return VARYING;
    switch (marker_of(call)) {
    case MARKER_SPECIAL: return special_shape(analysis->form, special_of(call));
    case MARKER_SHARED_WINDOW:
    case MARKER_BARRIER_COUNT:
    case MARKER_ACTIVE_MASK:
    case MARKER_CLOCK:
    case MARKER_NANOSECONDS: return UNIFORM;
    case MARKER_BALLOT:
    case MARKER_REDUCE: return uniform_if(analysis, LLVMGetOperand(call, 0));
    case MARKER_SHUFFLE: return uniform_if(analysis, LLVMGetOperand(call, 2));
    default: return is_shared_arrival(call) && !varying_arguments(analysis, call) ? UNIFORM : VARYING;
    }
}

static Shape call_shape(const Operation *op) {
    static const char *const signed_clamps[] = {"smin", "smax"}, *const unsigned_clamps[] = {"umin", "umax"};
    bool is_signed = calls_intrinsic_among(op->inst, signed_clamps, COUNT_OF(signed_clamps));
    if (!is_signed && !calls_intrinsic_among(op->inst, unsigned_clamps, COUNT_OF(unsigned_clamps)))
        return VARYING;
    Shape shape = affine((uint64_t)op->a.stride, 0, 64);
    return unless_proved(op, false, shape, is_signed ? CHECK_SIGNED_ENDS : CHECK_UNSIGNED_ENDS);
}

/* Varying unless a rule gives something better. */
static Shape integer_rule(const Operation *op) {
    int64_t scale = gep_scale(op->analysis, op->inst);
    switch (ir_opcode(op->inst)) {
    case LLVMAdd: return sum(op->a, op->b);
    case LLVMSub: return affine((uint64_t)op->a.stride - (uint64_t)op->b.stride, least(op->a.zeros, op->b.zeros), 64);
    case LLVMMul: return product(op);
    case LLVMShl:
        return op->b_is_constant && (uint64_t)op->constant < op->width ? scaled(op->a, 1ULL << op->constant) : VARYING;
    case LLVMGetElementPtr: return scale ? sum(op->a, scaled(op->b, (uint64_t)scale)) : VARYING;
    case LLVMPtrToInt:
    case LLVMIntToPtr:
    case LLVMTrunc:
    case LLVMFreeze:
        return op->width <= width_of(LLVMGetOperand(op->inst, 0))
                   ? affine((uint64_t)op->a.stride, op->a.zeros, op->a.bits)
                   : VARYING;
    case LLVMSExt: return extension(op, true);
    case LLVMZExt: return extension(op, false);
    case LLVMAShr: return right_shift(op, true);
    case LLVMLShr: return right_shift(op, false);
    case LLVMAnd: return masked(op);
    case LLVMOr:
    case LLVMXor: return merged_bits(op);
    case LLVMSDiv: return division(op, false, true);
    case LLVMUDiv: return division(op, false, false);
    case LLVMSRem: return division(op, true, true);
    case LLVMURem: return division(op, true, false);
    case LLVMCall: return op->a.stride ? call_shape(op) : VARYING;
    default: return VARYING;
    }
}

static Shape apply_rule(const Analysis *analysis, LLVMValueRef inst) {
    Operation op = {.analysis = analysis, .inst = inst, .width = width_of(inst), .b = UNIFORM};
    if (LLVMIsASelectInst(inst))
        return either(shape_of(analysis, LLVMGetOperand(inst, 1)), shape_of(analysis, LLVMGetOperand(inst, 2)));
    unsigned first = ir_opcode(inst) == LLVMMul && LLVMIsAConstant(LLVMGetOperand(inst, 0));
    op.a = shape_of(analysis, LLVMGetOperand(inst, first));
    if (count_inputs(inst) > 1) {
        op.b = shape_of(analysis, LLVMGetOperand(inst, !first));
        op.b_is_constant = ir_is_int(LLVMGetOperand(inst, !first), &op.constant);
    }
    if (LLVMIsAICmpInst(inst))
        return comparison(&op);
    return op.width ? integer_rule(&op) : VARYING;
}

/* Sorting networks and scans combine an index with a mask or a power of two that mostly spares the lanes' own bits. */
static Shape lane_checked_bits(const Analysis *analysis, LLVMValueRef inst) {
    LLVMOpcode opcode = ir_opcode(inst);
    for (unsigned side = 0; (opcode == LLVMAnd || opcode == LLVMOr || opcode == LLVMXor) && side < 2; side++) {
        LLVMValueRef other = LLVMGetOperand(inst, !side);
        if (shape_of(analysis, LLVMGetOperand(inst, side)).stride == 1 && !LLVMIsAConstant(other) &&
            shape_is_uniform(shape_of(analysis, other)))
            return lane_checked(analysis, 1);
    }
    return VARYING;
}

/* An instruction without effects: its bases are the same instruction on its operands' bases. */
static Shape pure_shape(const Analysis *analysis, LLVMValueRef inst) {
    Shape inputs = UNIFORM;
    for (unsigned i = 0; i < count_inputs(inst); i++) {
        Shape input = shape_of(analysis, LLVMGetOperand(inst, i));
        if (input.kind != SHAPE_AFFINE)
            return VARYING;
        inputs.stride |= input.stride;
        inputs.per_row |= input.per_row;
        inputs.speculated |= input.speculated;
        inputs.depth = most(inputs.depth, input.depth);
    }
    Shape shape = apply_rule(analysis, inst);
    if (shape.kind == SHAPE_VARYING && inputs.stride)
        return lane_checked_bits(analysis, inst);
    if (shape.kind == SHAPE_VARYING)
        shape = UNIFORM;
    shape.per_row = inputs.per_row;
    shape.speculated |= inputs.speculated;
    shape.depth = (uint8_t)(inputs.depth + (shape.speculated && !shifted_operand(analysis, inst)));
    unsigned width = width_of(inst);
    if (shape.speculated && (!width || shape.depth > MAX_SPECULATION_DEPTH))
        return VARYING;
    if (width && width < 64)
        shape.stride = (int64_t)((uint64_t)shape.stride << (64 - width)) >> (64 - width);
    return shape;
}

/* What is loaded from an address that the lanes probably share is often the start of a range for them to share. */
static Shape load_shape(const Analysis *analysis, LLVMValueRef load) {
    Shape address = shape_of(analysis, LLVMGetOperand(load, 0)), shape = UNIFORM;
    shape.per_row = address.per_row;
    if (shape_is_uniform_in_rows(address))
        return shape;
    return address.kind == SHAPE_AFFINE && !address.stride && width_of(load) >= 32 ? lane_checked(analysis, 0)
                                                                                   : VARYING;
}

static Shape local_shape(const Analysis *analysis, LLVMValueRef variable) {
    Shape shape = affine(local_stride(analysis, variable), 0, 64);
    shape.per_row = analysis->form.rows > 1;
    return shape;
}

Shape infer_shape(const Analysis *analysis, LLVMValueRef inst) {
    if (gang_width(analysis->form) == 1)
        return UNIFORM;
    switch (ir_opcode(inst)) {
    case LLVMPHI: return phi_shape(analysis, inst);
    case LLVMLoad: return load_shape(analysis, inst);
    case LLVMAlloca: return local_shape(analysis, inst);
    case LLVMAtomicRMW:
    case LLVMAtomicCmpXchg: return VARYING;
    case LLVMSelect:
        if (!shape_is_uniform_in_rows(shape_of(analysis, LLVMGetOperand(inst, 0))))
            return lane_checked_choice(analysis, inst, 1);
        return pure_shape(analysis, inst);
    case LLVMCall: return is_elementwise_call(inst) ? pure_shape(analysis, inst) : marker_shape(analysis, inst);
    default: return pure_shape(analysis, inst);
    }
}
