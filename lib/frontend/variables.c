/* Declarations of registers, parameters and variables, and their initializers. */
#include "common/support/catalog.h"
#include "frontend/parse.h"

#include <ocelot/abi.h>
#include <string.h>

#define MAX_VARIABLE_BYTES (1ULL << 40)
enum { MAX_ALIGNMENT = 1 << 23, MAX_DIMENSIONS = 32, MAX_VECTOR_BITS = 128 };

/* An array's extents, with a vector as the last. An extent of 0 is open. */
typedef struct Shape {
    uint64_t extents[MAX_DIMENSIONS + 1], strides[MAX_DIMENSIONS + 1];
    unsigned rank;
} Shape;

void begin_specifiers(Parser *p, PtxLinkage linkage, Loc loc, const char *space) {
    p->specifiers = (PtxSymbol){.linkage = linkage, .loc = loc, .space = ptx_space(space), .vector_length = 1};
    p->specifiers.kind = p->specifiers.space == PTX_REG ? PTX_SYMBOL_REGISTER : PTX_SYMBOL_VARIABLE;
    p->specifiers.owner = p->signature ? p->signature : p->function;
    bool is_private = p->specifiers.space == PTX_REG || p->specifiers.space == PTX_PARAM;
    if (p->signature && (!is_private || (p->signature->is_kernel && p->specifiers.space == PTX_REG)))
        parse_error(p, loc, "a parameter cannot be in '.%s'", space);
    else if (!p->specifiers.owner && p->specifiers.space == PTX_PARAM)
        parse_error(p, loc, "'.param' is not allowed outside a function");
    else if (linkage != PTX_INTERNAL && (is_private || p->specifiers.space == PTX_LOCAL))
        parse_error(p, loc, "a '.%s' variable cannot have linkage", space);
}

void add_specifier(Parser *p, Loc loc, const char *word) {
    PtxSymbol *specifiers = &p->specifiers;
    const PtxType *type = ptx_type(word);
    int vector = ptx_word_index("v2|v4", word);
    if (type && type->is_declarable && !specifiers->type)
        specifiers->type = type;
    else if (vector >= 0 && specifiers->vector_length == 1)
        specifiers->vector_length = 2U << vector;
    else if (strcmp(word, "ptr") == 0 && p->signature)
        specifiers->is_pointer = true;
    else if (!specifiers->is_pointer || ptx_space(word) == PTX_GENERIC)
        parse_error(p, loc, "'.%s' is not allowed in this declaration", word);
}

void set_alignment(Parser *p, PtxOperand *alignment) {
    uint64_t bytes = bounded_integer(p, alignment, 1, MAX_ALIGNMENT, "an alignment");
    if (bytes & (bytes - 1))
        parse_error(p, alignment->loc, "an alignment must be a power of two");
    else if (!p->specifiers.is_pointer) /* After `.ptr` it describes what is pointed at. */
        p->specifiers.alignment = bytes;
}

void add_attributes(Parser *p, Loc loc, const char *word, bool has_arguments) {
    if (strcmp(word, has_arguments ? "unified" : "managed") != 0)
        parse_error(p, loc, "unknown attribute '.%s'", word);
    else if (!has_arguments && p->specifiers.space != PTX_GLOBAL)
        parse_error(p, loc, "only a '.global' variable can be '.managed'");
    p->specifiers.is_managed |= !has_arguments;
}

static PtxSymbol *new_variable(Parser *p, Loc loc, const char *name) {
    if (!p->specifiers.type) {
        parse_error(p, loc, "'%s' needs a type", name);
        p->specifiers.type = ptx_type("b32");
    }
    PtxSymbol *variable = arena_clone(p->arena, PtxSymbol, &p->specifiers);
    variable->name = variable->family = name;
    variable->loc = loc;
    variable->size = align_up(variable->type->bits, 8) / 8 * variable->vector_length;
    if (!variable->alignment)
        variable->alignment = variable->size;
    if (variable->type->kind == PTX_PREDICATE && (variable->space != PTX_REG || variable->vector_length > 1))
        parse_error(p, loc, "a predicate must be a scalar register");
    else if (variable->type->kind == PTX_OPAQUE && variable->space != PTX_GLOBAL && variable->space != PTX_PARAM)
        parse_error(p, loc, "a '.%s' must be in '.global' or '.param'", variable->type->name);
    else if (variable->type->bits * variable->vector_length > 2 * MAX_VECTOR_BITS)
        parse_error(p, loc, "the vector is too long");
    return variable;
}

/* Also sets the variable's size, which is 0 if its first extent is open. */
static Shape measure(Parser *p, PtxSymbol *variable, const PtxOperand *dimensions) {
    Shape shape = {0};
    for (size_t i = 0; dimensions && i < dimensions->items.count; i++) {
        PtxOperand *extent = dimensions->items.items[i];
        if (i == MAX_DIMENSIONS) {
            parse_error(p, extent->loc, "the array has too many dimensions");
            break;
        }
        bool is_open = i == 0 && extent->kind == PTX_OPERAND_ABSENT;
        shape.extents[shape.rank++] = is_open ? 0 : bounded_integer(p, extent, i > 0, MAX_VARIABLE_BYTES, "an extent");
    }
    if (variable->vector_length > 1)
        shape.extents[shape.rank++] = variable->vector_length;
    variable->size /= variable->vector_length;
    for (unsigned i = shape.rank; i-- > 0;) {
        shape.strides[i] = variable->size;
        if (shape.extents[i] > MAX_VARIABLE_BYTES / variable->size) {
            parse_error(p, variable->loc, "'%s' is larger than 1 TiB", variable->name);
            return (Shape){0};
        }
        variable->size *= shape.extents[i];
    }
    return shape;
}

static void check_address_datum(Parser *p, PtxSymbol *variable, PtxOperand *value) {
    PtxSymbol *target = value->symbol;
    bool is_static = target->kind == PTX_SYMBOL_VARIABLE && (target->space == PTX_GLOBAL || target->space == PTX_CONST);
    if ((!is_static && target->kind != PTX_SYMBOL_FUNCTION) || value->is_negated || value->is_inverted ||
        value->selector || value->items.count)
        parse_error(p, value->loc, "expected a constant, a function, or a '.global' or '.const' variable");
    else if (!ptx_is_integer(variable->type) || (variable->type->bits < 32 && !value->address_byte))
        parse_error(p, value->loc, "an address cannot have type '.%s'", variable->type->name);
    value->type = variable->type;
    target->is_address_taken = true;
    record_use(p, variable, target);
}

static void add_datum(Parser *p, PtxSymbol *variable, PtxOperand *value, uint64_t offset) {
    if (!resolve_name(p, value))
        return;
    if (is_constant(value))
        convert_constant(p, value, variable->type);
    else if (value->kind == PTX_OPERAND_NAME)
        check_address_datum(p, variable, value);
    else
        parse_error(p, value->loc, "expected a constant or an address");
    vec_push(p->arena, &variable->data, (PtxDatum){offset, value});
}

static void add_data(Parser *p, PtxSymbol *variable, const Shape *shape, unsigned depth, PtxOperand *value,
                     uint64_t offset) {
    value = without_parentheses(value);
    if (depth == shape->rank) {
        add_datum(p, variable, value, offset);
    } else if (value->kind != PTX_OPERAND_VECTOR) {
        parse_error(p, value->loc, "expected a list in braces");
    } else if (shape->extents[depth] && value->items.count > shape->extents[depth]) {
        parse_error(p, value->items.items[shape->extents[depth]]->loc, "too many values for '%s'", variable->name);
    } else {
        for (size_t i = 0; i < value->items.count; i++)
            add_data(p, variable, shape, depth + 1, value->items.items[i], offset + i * shape->strides[depth]);
    }
}

static void initialize(Parser *p, PtxSymbol *variable, const Shape *shape, PtxOperand *initializer) {
    variable->has_initializer = true;
    if (variable->space != PTX_GLOBAL && variable->space != PTX_CONST)
        parse_error(p, initializer->loc, "a '.%s' variable cannot have an initializer",
                    ptx_space_name(variable->space));
    else if (variable->linkage == PTX_EXTERN)
        parse_error(p, initializer->loc, "an '.extern' variable cannot have an initializer");
    else if (variable->type->kind != PTX_OPAQUE)
        add_data(p, variable, shape, 0, initializer, 0);
    if (variable->size || !shape->rank)
        return;
    if (initializer->items.count > MAX_VARIABLE_BYTES / shape->strides[0])
        parse_error(p, variable->loc, "'%s' is larger than 1 TiB", variable->name);
    variable->size = initializer->items.count * shape->strides[0];
}

/* An `.extern` declaration may be repeated, before or after the definition. */
static PtxSymbol *declare_or_merge(Parser *p, PtxSymbol *variable) {
    PtxSymbol *earlier = string_map_get(&p->scope->names, variable->name);
    if (!earlier || earlier->kind != PTX_SYMBOL_VARIABLE || earlier->space != variable->space ||
        (earlier->linkage != PTX_EXTERN && variable->linkage != PTX_EXTERN)) {
        declare(p, variable);
        return variable;
    }
    if (variable->linkage != PTX_EXTERN)
        *earlier = *variable;
    return earlier;
}

static void add_parameter(Parser *p, PtxSymbol *parameter) {
    if (!parameter->elements)
        vec_push(p->arena, p->params, parameter);
    for (unsigned i = 0; parameter->elements && i < parameter->vector_length; i++)
        vec_push(p->arena, p->params, &parameter->elements[i]);
}

/* Each of a module's references gets the variable that catalog.h describes. No call can bind a sampler. */
static void add_binding(Parser *p, PtxSymbol *reference) {
    bool is_surface = strcmp(reference->type->name, "surfref") == 0;
    if (reference->space == PTX_PARAM || strcmp(reference->type->name, "samplerref") == 0)
        return;
    PtxSymbol *binding = arena_clone(p->arena, PtxSymbol, reference);
    binding->name = binding->family =
        arena_printf(p->arena, "%s%s", is_surface ? SURFACE_BINDING_PREFIX : TEXTURE_BINDING_PREFIX, reference->name);
    binding->space = PTX_GLOBAL;
    binding->type = ptx_type("b64");
    binding->size = binding->alignment = sizeof(uint64_t);
    PtxOperand *unbound = new_operand(p, PTX_OPERAND_INTEGER, reference->loc);
    unbound->value = OCELOT_UNBOUND_HANDLE + (is_surface ? OCELOT_HANDLE_SURFACE : OCELOT_HANDLE_TEXTURE);
    if ((binding->has_initializer = binding->linkage != PTX_EXTERN))
        vec_push(p->arena, &binding->data, (PtxDatum){0, unbound});
    reference->binding = declare_or_merge(p, binding);
}

void declare_variable(Parser *p, Loc loc, const char *name, PtxOperand *dimensions, PtxOperand *initializer) {
    PtxSymbol *variable = new_variable(p, loc, name);
    variable->is_array = dimensions != NULL;
    Shape shape = measure(p, variable, dimensions);
    bool is_open = dimensions && dimensions->items.items[0]->kind == PTX_OPERAND_ABSENT;
    bool may_be_open = initializer || variable->linkage == PTX_EXTERN || (p->signature && !p->signature->is_kernel);
    if (variable->is_array && variable->space == PTX_REG)
        parse_error(p, loc, "a register cannot be an array");
    else if (is_open && !may_be_open)
        parse_error(p, loc, "'%s' needs a size", name);
    if (initializer && variable->linkage == PTX_EXTERN)
        initialize(p, variable, &shape, initializer);
    variable = declare_or_merge(p, variable);
    if (initializer && !variable->has_initializer)
        initialize(p, variable, &shape, initializer);
    if (p->signature)
        add_parameter(p, variable);
    else if (ptx_is_image_reference(variable) && !variable->binding && !p->diag->errors)
        add_binding(p, variable);
}

void declare_variables(Parser *p, Loc loc, const char *prefix, PtxOperand *count) {
    declare_family(p, new_variable(p, loc, prefix), bounded_integer(p, count, 0, UINT32_MAX, "a count"));
}
