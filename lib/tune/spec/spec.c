#include "tune/tuner.h"

#include "tune/spec/kernel.h"

#include <libgen.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef enum ParameterType { TYPE_INT, TYPE_UINT, TYPE_FLOAT, TYPE_BOOL, TYPE_STRING } ParameterType;
static const char *const parameter_types[] = {"int", "uint", "float double", "bool", "string"};

const char *find_file(Key key, const char *optional_suffix) {
    Arena *arena = key.file->arena;
    const char *name = key_text(key), *folder = dirname(arena_strdup(arena, key.file->path));
    if (!name)
        return NULL;
    const char *places[] = {*name == '/' ? name : arena_printf(arena, "%s/%s", folder, name), name,
                            arena_printf(arena, "%s/../%s", folder, name)};
    for (size_t i = 0; i < 2 * COUNT_OF(places); i++) {
        const char *path = arena_printf(arena, "%s%s", places[i / 2], i % 2 ? optional_suffix : "");
        if (access(path, F_OK) == 0)
            return path;
    }
    key_error(key, "there is no file '%s'", text_after(places[0], "./") ?: places[0]);
    return NULL;
}

void read_option(Key key, TuneOptions *options, const char *name) {
    const char *value = key_word(key), *problem = value ? tune_option_set(key.file->arena, options, name, value) : NULL;
    if (problem)
        key_error(key, "%s", problem);
}

static bool convert(ParameterType type, Value *value) {
    if (type == TYPE_STRING || !value_is_number(*value))
        return type == TYPE_STRING && value->kind != VALUE_LIST;
    double real = value_real(*value);
    if (type == TYPE_FLOAT)
        *value = float_value(real);
    else if (type == TYPE_BOOL)
        *value = bool_value(real != 0);
    else if (value->kind != VALUE_INT && fabs(real) < 0x1p63)
        *value = int_value((int64_t)real);
    return value_real(*value) == real && (type == TYPE_FLOAT || value->kind != VALUE_FLOAT) &&
           (type != TYPE_UINT || real >= 0);
}

/* A Python expression, or a JSON list. */
static bool read_values(Key key, ParameterType type, Value *values) {
    Arena *arena = key.file->arena;
    const char *text = json_is_array(key.json) ? NULL : key_word(key), *problem = NULL;
    const Expression *expression;
    Value list = {VALUE_LIST, .count = (uint32_t)json_array_size(key.json)};
    if (text)
        problem = expression_parse(arena, text, &(StringVec){0}, &expression)
                      ?: expression_evaluate(arena, expression, NULL, &list);
    if (problem)
        return key_error(key, "%s", problem);
    size_t count = list.kind == VALUE_LIST ? list.count : 1;
    Value *items = arena_array(arena, Value, count);
    for (size_t i = 0; i < count; i++) {
        if (text)
            items[i] = list.kind == VALUE_LIST ? list.items[i] : list;
        if ((!text && !json_to_value(json_array_get(key.json, i), &items[i])) || !convert(type, &items[i]))
            return key_error(key, "item %zu is not of Type '%.*s'", i, (int)strcspn(parameter_types[type], " "),
                             parameter_types[type]);
        if (items[i].kind == VALUE_TEXT)
            items[i].text = arena_strdup(arena, items[i].text);
    }
    *values = (Value){VALUE_LIST, (uint32_t)count, .items = items};
    return text || json_is_array(key.json);
}

static void read_parameter(Tuner *tuner, Key key) {
    Space *space = &tuner->space;
    key_expect_only(key, "Name Type Values Default Group Description");
    const char *name = key_text(key_required(key, "Name"));
    int type = key_choice(key_required(key, "Type"), parameter_types, COUNT_OF(parameter_types), -1);
    Key list = key_required(key, "Values");
    Value values = {0}, preferred;
    if (!name || type < 0 || !read_values(list, (ParameterType)type, &values) ||
        !space_add_parameter(space, key_label(values.count ? key_member(key, "Name") : list), name, values,
                             key_text(key_member(key, "Group"))))
        return;
    Parameter *parameter = space_parameter(space, name);
    Key usual = key_member(key, "Default");
    if (json_to_value(usual.json, &preferred) && parameter_find(parameter, preferred, &parameter->preferred))
        tuner->names_default = true;
    else if (usual.json)
        diag_warning(space->diag, NO_LOC, "%s: this is not among the parameter's values, and is ignored",
                     key_label(usual));
}

static void read_condition(Space *space, Key key) {
    key_expect_only(key, "Parameters Expression Description");
    Key names = key_member(key, "Parameters"), expression = key_required(key, "Expression");
    for (size_t i = 0, count = key_count(names); i < count; i++) {
        const char *name = key_text(key_item(names, i));
        if (name && !space_parameter(space, name))
            key_error(key_item(names, i), "unknown parameter '%s'", name);
    }
    const char *text = key_text(expression);
    if (text)
        space_add_condition(space, key_label(expression), text);
}

static bool read_space(Tuner *tuner, Key key) {
    Space *space = &tuner->space;
    key_expect_only(key, "TuningParameters Conditions");
    Key parameters = key_required(key, "TuningParameters"), conditions = key_member(key, "Conditions");
    for (size_t i = 0, count = key_count(parameters); i < count && !diag_is_full(space->diag); i++)
        read_parameter(tuner, key_item(parameters, i));
    for (size_t i = 0, count = space->diag->errors ? 0 : key_count(conditions); i < count; i++)
        read_condition(space, key_item(conditions, i));
    return !space->diag->errors && space_close(space, key_label(parameters));
}

static void read_search(TuneOptions *options, Key search) {
    key_expect_only(search, "Name Attributes");
    read_option(key_required(search, "Name"), options, "search");
    const char *kind = json_string_value(key_member(search, "Name").json);
    if (options->search == SEARCH_MODEL && kind && strcasecmp(kind, "Model") != 0)
        diag_note(search.file->diag, NO_LOC, "%s: Model searches in place of '%s'",
                  key_label(key_member(search, "Name")), kind);
    Key attributes = key_member(search, "Attributes");
    for (size_t i = 0, count = key_count(attributes); i < count; i++) {
        Key attribute = key_item(attributes, i), value = key_member(attribute, "Value");
        key_expect_only(attribute, "Name Value");
        const char *name = key_text(key_required(attribute, "Name"));
        if (name && text_matches(name, "[Ss]eed [Rr]andomSeed random_seed"))
            read_option(value, options, "seed");
        else if (name && text_matches(name, "max_fevals time_limit"))
            read_option(value, options, *name == 'm' ? "count" : "seconds");
        else if (name)
            diag_warning(search.file->diag, NO_LOC, "%s: '%s' is ignored", key_label(attribute), name);
    }
}

static void read_budget(TuneOptions *options, Key budget) {
    static const char *const types[] = {"ConfigurationCount", "ConfigurationFraction", "TuningDuration",
                                        "ConfigurationDuration"};
    static const char *const names[] = {"count", "fraction", "seconds", "good-enough"};
    for (size_t i = 0, count = key_count(budget); i < count; i++) {
        Key limit = key_item(budget, i);
        key_expect_only(limit, "Type BudgetValue");
        int type = key_choice(key_required(limit, "Type"), types, COUNT_OF(types), -1);
        if (type >= 0)
            read_option(key_required(limit, "BudgetValue"), options, names[type]);
    }
}

static void read_general(Tuner *tuner, Key general, const TuneOptions *given) {
    key_expect_only(general, "*");
    tuner->journal.unit =
        (TimeUnit)key_choice(key_member(general, "TimeUnit"), time_unit_names, TIME_UNITS, MILLISECONDS);
    const char *output = key_text(key_member(general, "OutputFile"));
    const char *format = key_text(key_member(general, "OutputFormat"));
    const char *level = key_text(key_member(general, "LoggingLevel"));
    tuner->options.is_quiet = level && text_matches(level, "Off Error Warning");
    if (output && *output)
        tuner->options.output =
            arena_printf(tuner->space.arena, "%s%s", output, text_ends_with(output, ".json") ? "" : ".json");
    if (!given->output && format && !text_after(format, "JSON"))
        diag_warning(tuner->space.diag, NO_LOC, "%s: the results are in JSON, not %s",
                     key_label(key_member(general, "OutputFormat")), format);
}

/* Specs name the devices of the machines that they were written on, so one that is not here is only worth a warning. */
static void read_device(Tuner *tuner, Key device, HostInventory (*probe)(Arena *, unsigned)) {
    key_expect_only(device, "PlatformId DeviceId Name");
    const char *name = key_text(key_member(device, "Name"));
    if (tuner->options.target || getenv("OCELOT_TARGET"))
        return;
    ProcessorVec processors = probe(tuner->space.arena, (1U << PROCESSOR_KINDS) - 1).processors;
    size_t number = (size_t)json_integer_value(key_member(device, "DeviceId").json);
    for (size_t i = processors.count; name && i-- > 0;)
        number = strcasestr(processors.items[i]->name, name) ? i : number;
    const Processor *chosen = processors.items[number < processors.count ? number : 0];
    if (number >= processors.count || (name && !strcasestr(chosen->name, name)))
        diag_warning(tuner->space.diag, NO_LOC, "%s: there is no such device; tuning for %s", key_label(device),
                     chosen->name);
    tuner->toolchain.target = chosen->target;
}

static void read_root(Tuner *tuner, Key root, const TuneOptions *given, HostInventory (*probe)(Arena *, unsigned)) {
    key_expect_only(root, "General ConfigurationSpace Search Budget KernelSpecification Benchmark* $*");
    Key space = key_required(root, "ConfigurationSpace"), kernel = key_required(root, "KernelSpecification");
    Key simulation = key_member(kernel, "SimulationInput");
    key_expect_only(kernel, "Language KernelName KernelFile CompilerOptions GlobalSize GlobalSizeType LocalSize "
                            "SharedMemory Arguments ReferenceArguments ReferenceKernel SimulationInput Device "
                            "ProblemSize GridDiv[XYZ] Profiling BenchmarkName Stream Misc");
    key_choice(key_required(kernel, "Language"), (const char *[]){"CUDA"}, 1, 0);
    tuner->options = DEFAULT_TUNE_OPTIONS;
    read_general(tuner, key_member(root, "General"), given);
    read_search(&tuner->options, key_member(root, "Search"));
    read_budget(&tuner->options, key_member(root, "Budget"));
    if (!given->replay && simulation.json && !(json_is_string(simulation.json) && !json_string_length(simulation.json)))
        tuner->options.replay = find_file(simulation, ".json");
    tune_options_override(&tuner->options, given);
    if (tuner->space.diag->errors || !read_space(tuner, space) || tuner->options.replay)
        return;
    read_kernel(tuner, kernel);
    if (!tuner->space.diag->errors)
        read_device(tuner, key_member(kernel, "Device"), probe);
}

bool spec_read(Tuner *tuner, const char *path, const TuneOptions *given,
               HostInventory (*probe)(Arena *, unsigned drivers)) {
    JsonFile file = {tuner->space.arena, tuner->space.diag, path};
    Key root = json_read(&file);
    if (root.json)
        read_root(tuner, root, given, probe);
    json_decref(root.json);
    vec_push(file.arena, &tuner->inputs, path);
    return !file.diag->errors;
}
