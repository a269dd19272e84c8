#include "tune/results.h"

#include "common/system/file.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define T4_VERSION "1.0.0"
enum { SAVE_SHARE = 20 };

const char *const time_unit_names[] = {"Milliseconds milliseconds miliseconds ms", "Nanoseconds nanoseconds ns",
                                       "Microseconds microseconds us", "Seconds seconds s"};
static const double units_per_ms[] = {1, 1e6, 1e3, 1e-3};
static const char *const unit_words[] = {"milliseconds", "nanoseconds", "microseconds", "seconds"};

const char *const verdict_names[] = {"correct", "compile", "runtime", "timeout", "correctness"};
static const char *const foreign_verdicts[] = {"Ok", "Compilation*", "", "", "ValidationFailed"};

/* Reading */

static double per_ms(const json_t *unit, double otherwise) {
    for (int i = 0; json_is_string(unit) && i < TIME_UNITS; i++)
        if (text_matches(json_string_value(unit), time_unit_names[i]))
            return units_per_ms[i];
    return otherwise;
}

static Verdict verdict_of(const json_t *json) {
    const char *name = json_string_value(json) ?: "";
    for (Verdict verdict = 0; *name && verdict < VERDICTS; verdict++)
        if (strcmp(name, verdict_names[verdict]) == 0 || text_matches(name, foreign_verdicts[verdict]))
            return verdict;
    return FAILS_TO_RUN;
}

/* From a list of objects, the member of the one that has the name. */
static json_t *named_item(const json_t *list, const char *name_key, const char *name) {
    json_each(item, list)
        if (strcmp(json_text_at(item, name_key) ?: "", name) == 0)
            return item;
    return NULL;
}

/* NULL if the configuration is not in the space. */
static const uint32_t *read_point(Space *space, const json_t *configuration) {
    uint32_t *point = point_copy(space->arena, space, NULL);
    for (size_t i = 0; i < space->parameters.count; i++) {
        const char *name = space->names.items[i];
        const json_t *json =
            json_object_get(configuration, name) ?: json_object_get(named_item(configuration, "Name", name), "Value");
        Value value;
        if (!json_to_value(json, &value) || !parameter_find(&space->parameters.items[i], value, &point[i]))
            return NULL;
    }
    return space_allows(space, point) ? point : NULL;
}

static double mean_of(const json_t *numbers) {
    double sum = 0;
    json_each(number, numbers)
        sum += json_number_value(number);
    return sum / (double)(json_array_size(numbers) ?: 1);
}

static Result read_t4(Space *space, const json_t *entry, double scale) {
    const json_t *measurements = json_object_get(entry, "measurements");
    const char *objective = json_string_value(json_array_get(json_object_get(entry, "objectives"), 0)) ?: "time";
    const json_t *measured = named_item(measurements, "name", objective), *value = json_object_get(measured, "value");
    double time = json_is_number(value) ? json_number_value(value)
                                        : mean_of(json_object_get(json_object_get(entry, "times"), "runtimes"));
    return (Result){read_point(space, json_object_get(entry, "configuration")),
                    verdict_of(json_object_get(entry, "invalidity")),
                    .time = time / per_ms(json_object_get(measured, "unit"), scale)};
}

static Result read_ktt(Space *space, const json_t *entry, double scale) {
    return (Result){read_point(space, json_object_get(entry, "Configuration")),
                    verdict_of(json_object_get(entry, "Status")),
                    .time = json_number_value(json_object_get(entry, "TotalDuration")) / scale};
}

static Result read_cached(Space *space, const json_t *entry) {
    const json_t *time = json_object_get(entry, "time");
    return (Result){read_point(space, entry), json_is_number(time) ? CORRECT : verdict_of(time),
                    .time = json_number_value(time)};
}

static void remember(Space *space, StringMap *recording, Result result) {
    if (result.verdict == CORRECT && result.time <= 0)
        result.verdict = FAILS_TO_RUN;
    if (result.verdict != CORRECT)
        result.why = "as recorded";
    if (result.point)
        string_map_put(space->arena, recording, point_key(space->arena, space, ALL_GROUPS, result.point),
                       arena_copy(space->arena, &result, sizeof result));
}

bool recording_read(Space *space, const char *path, StringMap *recording) {
    Arena arena = {0};
    json_t *root = json_read(&(JsonFile){&arena, space->diag, path}).json;
    arena_free(&arena);
    if (!root)
        return false;
    json_t *t4 = json_object_get(root, "results"), *ktt = json_object_get(root, "Results");
    json_t *cache = json_object_get(root, "cache");
    double scale = per_ms(json_object_get(json_object_get(root, "metadata"), "timeunit")
                              ?: json_object_get(json_object_get(root, "Metadata"), "TimeUnit"),
                          1);
    json_each(entry, t4)
        remember(space, recording, read_t4(space, entry, scale));
    json_each(entry, ktt)
        remember(space, recording, read_ktt(space, entry, scale));
    for (void *at = json_object_iter(cache); at; at = json_object_iter_next(cache, at))
        remember(space, recording, read_cached(space, json_object_iter_value(at)));
    json_decref(root);
    if (!recording->table.count)
        diag_error(space->diag, NO_LOC, "%s: results: none is for a configuration of this space", path);
    return recording->table.count;
}

/* Writing */

static void append_entry(Arena *arena, Journal *journal, const json_t *entry) {
    char *text = json_dumps(entry, 0);
    strings_printf(arena, &journal->entries, "\n  %s", text);
    free(text);
}

static json_t *describe(const Space *space, TimeUnit unit, const Result *result) {
    double scale = units_per_ms[unit];
    json_t *configuration = json_object(), *runs = json_array(), *measurements = json_array();
    for (size_t i = 0; i < space->parameters.count; i++)
        json_object_set_new(configuration, space->names.items[i],
                            json_from_value(point_value(space, result->point, i)));
    vec_each(run, &result->runs)
        json_array_append_new(runs, json_real(*run * scale));
    if (result->verdict == CORRECT)
        json_array_append_new(measurements, json_pack("{ss sf ss}", "name", "time", "value", result->time * scale,
                                                      "unit", unit_words[unit]));
    char now[sizeof "-2147483648-12-31T23:59:59Z"];
    strftime(now, sizeof now, "%FT%TZ", gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    json_t *entry =
        json_pack("{ss so s[s] s{sf so sf sf sf} ss si so}", "timestamp", now, "configuration", configuration,
                  "objectives", "time", "times", "compilation_time", result->compiling * scale, "runtimes", runs,
                  "framework", result->overhead * scale, "search_algorithm", result->searching * scale, "validation",
                  result->validating * scale, "invalidity", verdict_names[result->verdict], "correctness",
                  result->verdict == CORRECT, "measurements", measurements);
    if (result->verdict == TIMES_OUT)
        json_object_set_new(entry, "allowed_seconds", json_real(result->allowed_seconds));
    if (result->why)
        json_object_set_new(entry, "message", json_text(result->why));
    return entry;
}

static bool resume(Arena *arena, Journal *journal, Study *study, const json_t *root) {
    const json_t *entries = json_object_get(root, "results");
    const char *problem = json_string_value(json_object_get(json_object_get(root, "metadata"), "problem"));
    if (!problem || strcmp(problem, digest_text(arena, journal->problem)) != 0)
        return false;
    Vec(Result) results = {0};
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const json_t *entry = json_array_get(entries, i);
        vec_push(arena, &results, read_t4(study->space, entry, units_per_ms[journal->unit]));
        if (!results.items[i].point ||
            json_object_size(json_object_get(entry, "configuration")) != study->space->names.count)
            return false;
    }
    for (size_t i = 0; i < results.count; i++) {
        const json_t *entry = json_array_get(entries, i);
        bool gets_more_time = results.items[i].verdict == TIMES_OUT && !study->options->replay &&
                              study->options->timeout > json_number_value(json_object_get(entry, "allowed_seconds"));
        if (gets_more_time)
            continue;
        study_record(study, results.items[i]);
        append_entry(study->space->arena, journal, entry);
    }
    return true;
}

bool journal_open(Journal *journal, Study *study) {
    Arena *arena = study->space->arena;
    struct stat status;
    if (!journal->path)
        return true;
    bool exists = stat(journal->path, &status) == 0;
    if (exists && S_ISDIR(status.st_mode))
        return diag_failure(study->space->diag, "cannot write '%s': it is a folder", journal->path);
    if ((journal->is_stream = !file_plan_draft(arena, journal->path).path))
        return true;
    if (access(dirname(arena_strdup(arena, journal->path)), W_OK) != 0)
        return diag_failure(study->space->diag, "cannot write '%s': %m", journal->path);
    json_t *root =
        exists && !study->options->restarts ? json_read(&(JsonFile){arena, &(Diag){0}, journal->path}).json : NULL;
    journal->is_in_the_way = exists && status.st_size && !resume(arena, journal, study, root);
    json_decref(root);
    return true;
}

static bool set_aside(Arena *arena, Diag *diag, const char *path) {
    const char *other = arena_printf(arena, "%s.old", path);
    for (unsigned i = 2; access(other, F_OK) == 0; i++)
        other = arena_printf(arena, "%s.old%u", path, i);
    if (rename(file_plan_draft(arena, path).final_path, other) != 0)
        return diag_failure(diag, "cannot rename '%s' to '%s': %m", path, other);
    diag_note(diag, NO_LOC, "'%s' is from another search, and is now '%s'", path, other);
    return true;
}

static bool write_journal(Arena *arena, Diag *diag, Journal *journal) {
    if (journal->is_in_the_way && !set_aside(arena, diag, journal->path))
        return false;
    journal->is_in_the_way = false;
    const char *text = arena_printf(arena,
                                    "{\"schema_version\": \"" T4_VERSION "\",\n \"metadata\": {\"timeunit\": \"%s\", "
                                    "\"target\": \"%s\", \"problem\": \"%s\"},\n \"results\": [%s\n]}\n",
                                    unit_words[journal->unit], journal->target, digest_text(arena, journal->problem),
                                    text_join(arena, &journal->entries, ","));
    return file_write_all(arena, diag, &(OutputFile){journal->path, text_bytes(text)}, 1);
}

bool journal_save(Journal *journal, const Study *study, bool must) {
    if (!journal->path || !study->results.count)
        return true;
    while (journal->entries.count < study->results.count) {
        json_t *entry = describe(study->space, journal->unit, &study->results.items[journal->entries.count]);
        append_entry(study->space->arena, journal, entry);
        json_decref(entry);
    }
    double start = clock_ms();
    if (!must && (journal->is_stream || start < journal->next_save))
        return true;
    Arena arena = {0};
    bool is_saved = write_journal(&arena, study->space->diag, journal);
    arena_free(&arena);
    journal->next_save = start + SAVE_SHARE * (clock_ms() - start);
    return is_saved;
}
