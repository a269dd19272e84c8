/* A spec's Arguments and ReferenceArguments: their types, sizes and contents. */
#include "common/system/file.h"
#include "tune/spec/kernel.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/sysinfo.h>

typedef enum Fill { FILL_CONSTANT, FILL_RANDOM, FILL_GENERATOR, FILL_FILE } Fill;
static const char *const fills[] = {"Constant", "Random", "Generator", "BinaryRaw"};
static const char *const kinds[] = {"Scalar", "Vector", "Local", "Symbol"};
static const char *const accesses[] = {"ReadWrite", "WriteOnly", "ReadOnly"};

#define VECTORS(name) name " " name "[248] " name "16"
static const char *const type_names[] = {
    "bool",  "int8",   "uint8",         "int16",          "uint16",          "int32 int", "uint32 uint",
    "int64", "uint64", VECTORS("half"), VECTORS("float"), VECTORS("double"), "custom"};
static const NumberType types[] = {{NUMBER_BOOL, 1},     {NUMBER_SIGNED, 1}, {NUMBER_UNSIGNED, 1}, {NUMBER_SIGNED, 2},
                                   {NUMBER_UNSIGNED, 2}, {NUMBER_SIGNED, 4}, {NUMBER_UNSIGNED, 4}, {NUMBER_SIGNED, 8},
                                   {NUMBER_UNSIGNED, 8}, {NUMBER_REAL, 2},   {NUMBER_REAL, 4},     {NUMBER_REAL, 8},
                                   {NUMBER_UNSIGNED, 1}};
enum { CUSTOM = COUNT_OF(types) - 1, MAX_TYPE_BYTES = 1 << 16, USUAL_RANDOM_INTEGERS = 100 };

static size_t element_bytes(const Argument *argument) {
    return argument->lanes * argument->type.bytes;
}

static bool read_type(Key key, Argument *argument) {
    Key name = key_required(key, "Type");
    int type = key_choice(name, type_names, COUNT_OF(type_names), -1);
    if (type < 0)
        return false;
    argument->type = types[type];
    argument->lanes = 1;
    if (argument->type.kind == NUMBER_REAL)
        argument->lanes = strtoul(strpbrk(json_string_value(name.json), "1248") ?: "1", NULL, 10);
    if (type != CUSTOM)
        return true;
    argument->lanes = (size_t)json_integer_value(key_member(key, "TypeSize").json);
    return (argument->lanes && argument->lanes <= MAX_TYPE_BYTES) ||
           key_error(key_member(key, "TypeSize"), "a custom type needs a size from 1 to %d", MAX_TYPE_BYTES);
}

/* Of a formula that is the same for all configurations. A parameter is the list of its values, or else its only one. */
static bool read_number(const Scope *scope, Key key, Value *number) {
    Formula formula = read_formula(scope, key);
    if (!formula.expression)
        return !key.json;
    const char *problem = expression_number(formula.expression, scope_bind(key.file->arena, scope, NULL), number);
    const Space *space = &scope->tuner->space;
    for (size_t i = 0; problem && i < space->parameters.count; i++)
        if (space->parameters.items[i].values.count > 1 && expression_uses(formula.expression, i))
            return key_error(key, "%s; here '%s' is the list of its values, as in max(%s)", problem,
                             scope->names.items[i], scope->names.items[i]);
    if (problem)
        problem = expression_number(formula.expression, scope_bind(key.file->arena, scope, space->first), number);
    return !problem || key_error(key, "%s", problem);
}

/* Leaves `bytes` as it is if there is no Size. The tuner and the device hold a few copies each. */
static bool read_size(const Scope *scope, Key key, const Argument *argument, size_t *bytes) {
    Value size = {0};
    struct sysinfo machine;
    if (!key.json || !read_number(scope, key, &size))
        return !key.json;
    double wanted = trunc(value_real(size)) * (double)element_bytes(argument);
    if (wanted <= 0)
        return key_error(key, "expected a number from 1");
    if (sysinfo(&machine) == 0 && 3 * wanted > (double)machine.totalram * machine.mem_unit)
        return key_error(key, "%.0f bytes are too many for this machine's memory", wanted);
    *bytes = (size_t)wanted;
    return true;
}

static bool generate(Key key, NumberType type, char *data, size_t count) {
    const char *text = key_word(key);
    const Expression *expression;
    if (!text)
        return false;
    const char *problem = expression_parse(key.file->arena, text, &STRINGS("i"), &expression);
    if (problem)
        return key_error(key, "%s; a generator knows only the index, i", problem);
    for (size_t i = 0; i < count; i++) {
        Value index = int_value((int64_t)i), number;
        if ((problem = expression_number(expression, &index, &number)) ||
            !number_store(type, number, data + i * type.bytes))
            return key_error(key, "for i = %zu, %s", i, problem ?: "the value is too large");
    }
    return true;
}

/* Random numbers lie evenly between 0 and FillValue, as in KTT. */
static bool fill(const Scope *scope, Key key, bool is_random, NumberType type, char *data, size_t count) {
    Value value = int_value(!is_random ? 0 : type.kind == NUMBER_REAL ? 1 : USUAL_RANDOM_INTEGERS);
    Value seed = int_value(-1 - (int64_t)scope->arguments.count);
    if (!read_number(scope, key_member(key, "FillValue"), &value) ||
        !read_number(scope, key_member(key, "RandomSeed"), &seed))
        return false;
    Random random = random_stream((uint64_t)seed.integer, 0);
    for (size_t i = 0; i < count; i++) {
        Value number = !is_random                 ? value
                       : type.kind == NUMBER_BOOL ? int_value(random_below(&random, 2))
                                                  : float_value(random_unit(&random) * value_real(value));
        if (!number_store(type, number, data + i * type.bytes))
            return key_error(key_member(key, "FillValue"), "it is too large");
    }
    return true;
}

static bool read_file(Tuner *tuner, Key key, const Argument *argument, size_t bytes, Bytes *data) {
    const char *path = find_file(key, "");
    if (!path)
        return false;
    vec_push(key.file->arena, &tuner->inputs, path);
    if (!file_try_read(key.file->arena, path, data))
        return key_error(key, "cannot read '%s': %m", path);
    if (bytes && data->size != bytes)
        return key_error(key, "'%s' has %zu bytes, but the argument's Size asks for %zu", path, data->size, bytes);
    return (data->size && data->size % element_bytes(argument) == 0) ||
           key_error(key, "'%s' has %zu bytes, which is no whole number of elements", path, data->size);
}

/* With `bytes` at 0, only a file can tell the size. */
static bool read_data(const Scope *scope, Key key, const Argument *argument, size_t bytes, Bytes *data) {
    Key name = key_member(key, "FillType");
    int kind = key_choice(name, fills, COUNT_OF(fills), name.json ? -1 : FILL_CONSTANT);
    if (kind == FILL_FILE)
        return read_file(scope->tuner, key_required(key, "DataSource"), argument, bytes, data);
    if (kind < 0 || (!bytes && !key_required(key, "Size").json))
        return false;
    char *numbers = arena_array(key.file->arena, char, bytes);
    size_t count = bytes / argument->type.bytes;
    *data = (Bytes){numbers, bytes};
    return kind == FILL_GENERATOR ? generate(key_required(key, "DataSource"), argument->type, numbers, count)
                                  : fill(scope, key, kind == FILL_RANDOM, argument->type, numbers, count);
}

static void read_argument(Scope *scope, Key key) {
    key_expect_only(key, "Name Type Size TypeSize FillType FillValue DataSource RandomSeed AccessType MemoryType "
                         "MemType Output Description");
    int kind = key_choice(key_required(key, "MemoryType"), kinds, COUNT_OF(kinds), -1);
    Argument argument = {key_text(kind == ARGUMENT_SYMBOL ? key_required(key, "Name") : key_member(key, "Name")),
                         key_label(key), .kind = (ArgumentKind)kind};
    argument.is_also_symbol = argument.name && strcmp(key_text(key_member(key, "MemType")) ?: "", "Constant") == 0;
    bool is_written = key_choice(key_member(key, "AccessType"), accesses, COUNT_OF(accesses), 0) < 2;
    if (kind < 0 || !read_type(key, &argument))
        return;
    size_t bytes = kind == ARGUMENT_VECTOR ? 0 : element_bytes(&argument);
    if (kind == ARGUMENT_LOCAL)
        argument.formula = read_formula(scope, key_required(key, "Size"));
    else if (kind == ARGUMENT_SCALAR && json_is_string(key_member(key, "FillValue").json))
        argument.formula = read_formula(scope, key_member(key, "FillValue"));
    else if ((kind != ARGUMENT_SCALAR && !read_size(scope, key_member(key, "Size"), &argument, &bytes)) ||
             !read_data(scope, key, &argument, bytes, &argument.data))
        return;
    vec_push(key.file->arena, &scope->arguments, argument);
    digest_add(&scope->tuner->journal.problem, argument.data);
    char *data = (char *)argument.data.data;
    if (kind == ARGUMENT_VECTOR)
        vec_push(
            key.file->arena, &scope->tuner->buffers,
            (Buffer){argument.name ?: key.name, data, argument.data.size, argument.type, is_written, .first = data});
}

Tolerance read_tolerance(const Tuner *tuner, Key key) {
    TuneOptions options = DEFAULT_TUNE_OPTIONS;
    read_option(key_member(key, "ValidationMethod"), &options, "comparison");
    read_option(key_member(key, "ValidationThreshold"), &options, "tolerance");
    tune_options_override(&options, &tuner->options);
    return options.tolerance;
}

static void read_reference(Scope *scope, Key key) {
    key_expect_only(key, "Name TargetName FillType FillValue DataSource RandomSeed Validation[MT]* Description");
    Key target = key_required(key, "TargetName");
    const char *name = key_text(target);
    Buffer *buffer = NULL;
    vec_each(other, &scope->tuner->buffers)
        buffer = name && strcmp(other->name, name) == 0 ? other : buffer;
    if (name && (!buffer || buffer->expected))
        key_error(target, buffer ? "'%s' has a reference already" : "no Vector argument is named '%s'", name);
    Bytes data = {0};
    if (!buffer || !key_required(key, "FillType").json ||
        !read_data(scope, key, &(Argument){.type = buffer->type, 1}, buffer->bytes, &data))
        return;
    buffer->expected = (char *)data.data;
    buffer->tolerance = read_tolerance(scope->tuner, key);
    digest_add(&scope->tuner->journal.problem, data);
}

void read_arguments(Scope *scope, Key kernel) {
    Key arguments = key_member(kernel, "Arguments"), references = key_member(kernel, "ReferenceArguments");
    for (size_t i = 0, count = key_count(arguments); i < count; i++)
        read_argument(scope, key_item(arguments, i));
    for (size_t i = 0, count = kernel.file->diag->errors ? 0 : key_count(references); i < count; i++)
        read_reference(scope, key_item(references, i));
}
