/* A spec's kernel: its source, the shape of its launch, and the launcher that follows from them. */
#include "tune/spec/kernel.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { AXES = 3 };

typedef Vec(Formula) FormulaVec;

typedef struct Kernel {
    const Scope *scope;
    const char *name, *name_label, *arguments_label;
    Formula global[AXES], local[AXES], shared;
    bool counts_threads; /* GlobalSize does, as in OpenCL. */
    bool divides;        /* Kernel Tuner's way: the grid is ProblemSize over GridDiv, and GlobalSize is ignored. */
    FormulaVec divisors[AXES];
} Kernel;

typedef struct Reckoner {
    Arena *arena;
    const Value *variables;
    const char *problem;
} Reckoner;

Formula read_formula(const Scope *scope, Key key) {
    Formula formula = {.label = key_label(key)};
    const char *text = key_word(key);
    const char *problem = text ? expression_parse(key.file->arena, text, &scope->names, &formula.expression) : NULL;
    if (problem) {
        key_error(key, "%s", problem);
        formula.expression = NULL;
    }
    return formula;
}

const Value *scope_bind(Arena *arena, const Scope *scope, const uint32_t *point) {
    const Space *space = &scope->tuner->space;
    Value *variables = arena_array(arena, Value, space->parameters.count + 1);
    for (size_t i = 0; i < space->parameters.count; i++)
        variables[i] = point ? point_value(space, point, i) : space->parameters.items[i].values;
    variables[space->parameters.count] = scope->is_size_bare ? scope->problem_size.items[0] : scope->problem_size;
    return variables;
}

static Value reckon(Reckoner *reckoner, Formula formula) {
    Value number = int_value(1);
    const char *problem =
        formula.expression ? expression_number(formula.expression, reckoner->variables, &number) : NULL;
    if (problem && !reckoner->problem)
        reckoner->problem = arena_printf(reckoner->arena, "%s: %s", formula.label, problem);
    return problem ? int_value(1) : number;
}

static double reckon_size(Reckoner *reckoner, Formula formula, double least) {
    double size = trunc(value_real(reckon(reckoner, formula)));
    if (size >= least && size <= UINT32_MAX)
        return size;
    reckoner->problem = reckoner->problem ?: arena_printf(reckoner->arena, "%s: it is %.0f", formula.label, size);
    return 1;
}

static unsigned reckon_blocks(Reckoner *reckoner, const Kernel *kernel, size_t axis, double threads) {
    if (!kernel->divides)
        return (unsigned)ceil(reckon_size(reckoner, kernel->global[axis], 1) / (kernel->counts_threads ? threads : 1));
    Value sizes = kernel->scope->problem_size;
    double divisor = kernel->divisors[axis].count ? 1 : threads;
    vec_each(formula, &kernel->divisors[axis])
        divisor *= reckon_size(reckoner, *formula, 1);
    return axis < sizes.count ? (unsigned)ceil(value_real(sizes.items[axis]) / divisor) : 1;
}

static OcelotLaunch reckon_launch(Reckoner *reckoner, const Kernel *kernel) {
    unsigned grid[AXES], block[AXES];
    for (size_t axis = 0; axis < AXES; axis++) {
        block[axis] = (unsigned)reckon_size(reckoner, kernel->local[axis], 1);
        grid[axis] = reckon_blocks(reckoner, kernel, axis, block[axis]);
    }
    double shared = kernel->shared.expression ? reckon_size(reckoner, kernel->shared, 0) : 0;
    vec_each(argument, &kernel->scope->arguments)
        if (argument->kind == ARGUMENT_LOCAL)
            shared += reckon_size(reckoner, argument->formula, 0) * (double)(argument->lanes * argument->type.bytes);
    return (OcelotLaunch){{grid[0], grid[1], grid[2]}, {block[0], block[1], block[2]}, (size_t)shared};
}

/* Kernels that were written for Kernel Tuner expect these, and keep their own defaults from it by the first. */
static const char *kernel_tuner_macros(Arena *arena, const void *context, const uint32_t *point) {
    const Kernel *kernel = context;
    OcelotLaunch launch =
        reckon_launch(&(Reckoner){arena, .variables = scope_bind(arena, kernel->scope, point)}, kernel);
    return arena_printf(
        arena,
        "#define kernel_tuner 1\n#define grid_size_x %u\n#define grid_size_y %u\n#define grid_size_z %u\n"
        "#define block_size_x %u\n#define block_size_y %u\n#define block_size_z %u",
        launch.grid.x, launch.grid.y, launch.grid.z, launch.block.x, launch.block.y, launch.block.z);
}

/* What the kernel's parameter gets. */
static Bytes pass(Reckoner *reckoner, const Argument *argument) {
    if (argument->kind == ARGUMENT_VECTOR)
        return (Bytes){(const char *)&argument->data.data, sizeof argument->data.data};
    if (argument->data.data)
        return argument->data;
    char *bytes = arena_array(reckoner->arena, char, argument->lanes * argument->type.bytes);
    for (size_t i = 0; i < argument->lanes; i++)
        if (!number_store(argument->type, reckon(reckoner, argument->formula), bytes + i * argument->type.bytes))
            reckoner->problem = arena_printf(reckoner->arena, "%s: it is too large", argument->formula.label);
    return (Bytes){bytes, argument->lanes * argument->type.bytes};
}

static void check_fit(OcelotTrial *trial, const Argument *argument, Bytes value, const ParamInfo *param) {
    bool is_real = argument->kind == ARGUMENT_SCALAR && argument->type.kind == NUMBER_REAL;
    if (value.size != param->size)
        trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: it has %zu bytes, but the kernel's parameter has %u",
                     argument->label, value.size, param->size);
    else if (param->kind == PARAM_FLOAT && !is_real && argument->lanes == 1)
        trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: the kernel's parameter is a floating-point number",
                     argument->label);
    else if ((param->kind == PARAM_SIGNED || param->kind == PARAM_UNSIGNED) && is_real &&
             argument->type.bytes >= sizeof(float))
        trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: the kernel's parameter is an integer", argument->label);
}

static OcelotStatus launch_kernel(OcelotTrial *trial, void *context) {
    const Kernel *kernel = context;
    const KernelInfo *info = trial_kernel(trial, kernel->name_label, kernel->name);
    if (!info)
        return trial->status;
    Reckoner reckoner = {trial->arena, .variables = scope_bind(trial->arena, kernel->scope, trial->point)};
    void **values = arena_array(trial->arena, void *, kernel->scope->arguments.count);
    size_t count = 0;
    vec_each(argument, &kernel->scope->arguments) {
        if (argument->kind == ARGUMENT_SYMBOL ||
            (argument->is_also_symbol && trial_find_variable(trial, argument->name))) {
            const VariableInfo *variable = trial_variable(trial, argument->label, argument->name, argument->data.size);
            if (variable)
                trial_set_variable(trial, variable, argument->data);
        }
        if (argument->kind > ARGUMENT_VECTOR || (argument->is_also_symbol && count == info->params.count))
            continue;
        Bytes value = pass(&reckoner, argument);
        if (count < info->params.count)
            check_fit(trial, argument, value, &info->params.items[count]);
        values[count++] = (void *)value.data;
    }
    if (count != info->params.count)
        return trial_misfit(trial, OCELOT_ERROR_INVALID_VALUE, "%s: the kernel takes %zu, not %zu",
                            kernel->arguments_label, info->params.count, count);
    OcelotLaunch launch = reckon_launch(&reckoner, kernel);
    if (reckoner.problem)
        return trial_fail(trial, FAILS_TO_RUN, OCELOT_ERROR_INVALID_CONFIGURATION, reckoner.problem);
    return trial_launch(trial, info, launch, values);
}

/* Reports what is wrong whatever the values, such as a size that is a list. */
static Formula read_size(const Scope *scope, Key key) {
    Formula formula = read_formula(scope, key);
    Value number;
    const Value *variables = scope_bind(key.file->arena, scope, scope->tuner->space.first);
    const char *problem = formula.expression ? expression_number(formula.expression, variables, &number) : NULL;
    if (problem && problem != DIVISION_BY_ZERO)
        key_error(key, "%s", problem);
    return formula;
}

static void read_axes(const Scope *scope, Key key, Formula sizes[AXES]) {
    key_expect_only(key, "[XYZ]");
    sizes[0] = read_size(scope, key_required(key, "X"));
    sizes[1] = read_size(scope, key_member(key, "Y"));
    sizes[2] = read_size(scope, key_member(key, "Z"));
}

static void read_problem_size(Scope *scope, Key key) {
    size_t count = json_is_array(key.json) ? key_count(key) : key.json != NULL;
    Value *sizes = arena_array(key.file->arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        Key item = json_is_array(key.json) ? key_item(key, i) : key;
        const Expression *expression;
        const char *text = key_word(item) ?: "1";
        const char *problem = expression_parse(key.file->arena, text, &(StringVec){0}, &expression)
                                  ?: expression_number(expression, NULL, &sizes[i]);
        if (problem || value_real(sizes[i]) < 1 || value_real(sizes[i]) > UINT32_MAX)
            key_error(item, "%s", problem ?: "it is out of range");
    }
    scope->problem_size = (Value){VALUE_LIST, (uint32_t)count, .items = sizes};
    scope->is_size_bare = json_is_number(key.json);
    strings_append(key.file->arena, &scope->names, &scope->tuner->space.names);
    if (count)
        vec_push(key.file->arena, &scope->names, "ProblemSize");
}

static void read_shape(Kernel *kernel, Key key) {
    static const char *const divisor_keys[] = {"GridDivX", "GridDivY", "GridDivZ"};
    const Scope *scope = kernel->scope;
    for (size_t axis = 0; axis < AXES && axis < scope->problem_size.count; axis++) {
        Key list = key_member(key, divisor_keys[axis]);
        for (size_t i = 0, count = key_count(list); i < count; i++)
            vec_push(key.file->arena, &kernel->divisors[axis], read_size(scope, key_item(list, i)));
        kernel->divides |= kernel->divisors[axis].count > 0;
    }
    read_axes(scope, key_required(key, "LocalSize"), kernel->local);
    if (!kernel->divides)
        read_axes(scope, key_required(key, "GlobalSize"), kernel->global);
    kernel->counts_threads =
        key_choice(key_member(key, "GlobalSizeType"), (const char *[]){"CUDA Vulkan", "OpenCL"}, 2, 0);
    kernel->shared = read_size(scope, key_member(key, "SharedMemory"));
}

static void read_source(const Tuner *tuner, Key key, KernelSource *source) {
    Arena *arena = key.file->arena;
    Key file = key_required(key, "KernelFile"), options = key_member(key, "CompilerOptions");
    const char *path = find_file(file, ""), *problem = path ? source_open(arena, source, path) : NULL;
    if (problem)
        key_error(file, "%s", problem);
    StringVec flags = {0};
    for (size_t i = 0, count = key_count(options); i < count; i++) {
        const char *text = key_text(key_item(options, i)) ?: "";
        /* A macro's value may hold spaces, and so may a string that holds several options. */
        StringVec words =
            text_split(arena, text, text_matches(text, "-[DI][!\\ ]*") && !strstr(text, " -") ? "\n" : " \t\r\n");
        strings_append(arena, &flags, &words);
    }
    if ((problem = source_add_flags(arena, source, &flags, dirname(arena_strdup(arena, key.file->path)))))
        key_error(options, "%s", problem);
    flags = text_split(arena, tuner->options.flags ?: "", " ");
    if ((problem = source_add_flags(arena, source, &flags, ".")))
        diag_error(key.file->diag, NO_LOC, "--flags: %s", problem);
}

static Work read_work(const Scope *scope, Key key) {
    Kernel *kernel = arena_new(key.file->arena, Kernel);
    Key name = key_required(key, "KernelName");
    *kernel =
        (Kernel){scope, key_text(name), key_label(name), .arguments_label = key_label(key_member(key, "Arguments"))};
    Work work = {.launcher = launch_kernel, kernel, scope->problem_size.count ? kernel_tuner_macros : NULL};
    work.source.instance = kernel->name && strchr(kernel->name, '<') ? kernel->name : NULL;
    read_source(scope->tuner, key, &work.source);
    read_shape(kernel, key);
    return work;
}

static const uint32_t *read_configuration(Space *space, Key key) {
    uint32_t *point = point_copy(space->arena, space, space_default(space));
    key_expect_only(key, "*");
    for (void *at = json_object_iter(key.json); at; at = json_object_iter_next(key.json, at)) {
        Key member = key_member(key, json_object_iter_key(at));
        const Parameter *parameter = space_parameter(space, json_object_iter_key(at));
        Value value;
        if (!parameter)
            key_error(member, "unknown parameter '%s'", json_object_iter_key(at));
        else if (!json_to_value(member.json, &value) ||
                 !parameter_find(parameter, value, &point[parameter - space->parameters.items]))
            key_error(member, "this is not among the parameter's values");
    }
    return point;
}

static void expect_from_reference(Tuner *tuner, Key key) {
    Tolerance tolerance = read_tolerance(tuner, key);
    vec_each(buffer, &tuner->buffers) {
        if ((buffer->takes_reference = buffer->is_written && !buffer->expected)) {
            buffer->expected = arena_array(key.file->arena, char, buffer->bytes);
            buffer->tolerance = tolerance;
        }
    }
}

/* It is the kernel's own specification, with the keys that it gives replaced. */
static void read_reference_kernel(const Scope *scope, Key kernel, Key key) {
    Tuner *tuner = scope->tuner;
    key_expect_only(key, "KernelName KernelFile CompilerOptions GlobalSize GlobalSizeType LocalSize SharedMemory "
                         "GridDiv[XYZ] Configuration Validation[MT]*");
    Key merged = {key.file, key.name, json_copy(kernel.json)};
    for (const char *axis = "XYZ"; *axis && key_member(key, "GlobalSize").json; axis++)
        json_object_del(merged.json, arena_printf(key.file->arena, "GridDiv%c", *axis));
    json_object_update(merged.json, key.json);
    tuner->reference = read_work(scope, merged);
    json_decref(merged.json);
    tuner->reference_point = read_configuration(&tuner->space, key_member(key, "Configuration"));
    expect_from_reference(tuner, key);
}

static bool is_validated(const Tuner *tuner) {
    vec_each(buffer, &tuner->buffers)
        if (buffer->expected)
            return true;
    return false;
}

/* Without any reference, a configuration must at least agree with the default one. */
static void refer_to_default(Tuner *tuner, Key kernel) {
    tuner->reference_point = space_default(&tuner->space);
    expect_from_reference(tuner, key_member(kernel, "ReferenceKernel"));
    tuner->is_default_the_reference = is_validated(tuner);
    tuner->reference = tuner->is_default_the_reference ? tuner->work : (Work){0};
}

void read_kernel(Tuner *tuner, Key kernel) {
    Diag *diag = kernel.file->diag;
    Scope *scope = arena_new(kernel.file->arena, Scope);
    scope->tuner = tuner;
    read_problem_size(scope, key_member(kernel, "ProblemSize"));
    tuner->work = read_work(scope, kernel);
    read_arguments(scope, kernel);
    Key reference = key_member(kernel, "ReferenceKernel");
    if (reference.json && !diag->errors)
        read_reference_kernel(scope, kernel, reference);
    else if (!diag->errors && !is_validated(tuner))
        refer_to_default(tuner, kernel);
    if (!diag->errors && !is_validated(tuner))
        diag_warning(diag, NO_LOC, "%s: the kernel writes to no Vector, so nothing is validated",
                     key_label(key_member(kernel, "Arguments")));
    else if (tuner->is_default_the_reference)
        digest_add_text(&tuner->journal.problem, point_text(kernel.file->arena, &tuner->space, tuner->reference_point));
    char *text = json_dumps(kernel.json, JSON_SORT_KEYS);
    digest_add_text(&tuner->journal.problem, text ?: "");
    free(text);
}
