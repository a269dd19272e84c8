#include "tune/tuner.h"

#include "common/support/demangle.h"
#include "common/support/text.h"
#include "tune/trial/times.h"

#include <string.h>

typedef struct Finding {
    TunedKernel entry; /* From the longest launch that was searched. */
    const char *why_not;
    uint32_t rejected[CHOICE_KEYS]; /* A bit for each value that changed the output of any launch. */
} Finding;

typedef Vec(Finding) FindingVec;

static Finding *finding_for(Arena *arena, FindingVec *findings, const TunedKernel *entry) {
    vec_each(finding, findings)
        if (strcmp(finding->entry.name, entry->name) == 0 && strcmp(finding->entry.target, entry->target) == 0 &&
            strcmp(finding->entry.fingerprint, entry->fingerprint) == 0)
            return finding;
    vec_push(arena, findings, (Finding){.entry = *entry});
    return &findings->items[findings->count - 1];
}

static void add_record(Arena *arena, FindingVec *findings, const json_t *record) {
    JsonFile file = {arena, &(Diag){0}, ""};
    TunedKernel entry = tuned_kernel_read((Key){&file, "", json_object_get(record, "tuning")});
    if (!entry.name || !entry.fingerprint || !entry.target)
        return;
    Finding *finding = finding_for(arena, findings, &entry);
    if (entry.default_ms >= finding->entry.default_ms) {
        const char *why_not = json_text_at(record, "why_not");
        finding->entry = entry;
        finding->why_not = why_not ? arena_strdup(arena, why_not) : NULL;
    }
    const json_t *rejected = json_object_get(record, "rejected");
    int key, value;
    for (size_t i = 0; json_unpack(json_array_get(rejected, i), "[ii]", &key, &value) == 0; i++)
        finding->rejected[key] |= 1U << value;
}

static void conclude(Arena *arena, Finding *finding, FILE *summary) {
    TunedKernel *entry = &finding->entry;
    StringVec rejected = {0};
    for (ChoiceKey key = 0; key < CHOICE_KEYS; key++) {
        for (unsigned value = 0; choice_value_name(key, value); value++)
            if (finding->rejected[key] >> value & 1)
                strings_printf(arena, &rejected, "%s=%s", choice_key_name(key), choice_value_name(key, value));
        if (finding->rejected[key] >> entry->choices.of[key] & 1) {
            entry->choices = (Choices){0};
            entry->tuned_ms = entry->default_ms;
        }
    }
    const char *choices = choices_text(arena, entry->choices);
    fprintf(summary, "ocelot: %s: ", demangle(arena, entry->name));
    if (finding->why_not)
        fprintf(summary, "not tuned, since %s", finding->why_not);
    else if (!choices)
        fprintf(summary, "%s; nothing is faster than the default", time_text(arena, entry->default_ms));
    else
        fprintf(summary, "%s -> %s (%.2fx) with %s", time_text(arena, entry->default_ms),
                time_text(arena, entry->tuned_ms), entry->default_ms / entry->tuned_ms, choices);
    fprintf(summary, "%s%s\n", rejected.count ? "; the output differs with " : "", text_join(arena, &rejected, ", "));
}

Tuning gather_tuning(Arena *arena, const json_t *records, FILE *summary) {
    FindingVec findings = {0};
    json_each(record, records)
        add_record(arena, &findings, record);
    Tuning tuning = {0};
    vec_each(finding, &findings) {
        conclude(arena, finding, summary);
        vec_push(arena, &tuning.kernels, finding->entry);
    }
    return tuning;
}

void keep_other_targets(Arena *arena, Tuning *tuning, const Tuning *earlier) {
    StringVec targets = {0};
    vec_each(entry, &tuning->kernels)
        vec_push(arena, &targets, entry->target);
    vec_each(entry, &earlier->kernels)
        if (entry->target && !strings_contain(&targets, entry->target))
            vec_push(arena, &tuning->kernels, *entry);
}
