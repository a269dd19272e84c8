#include "tune/report.h"

#include "common/system/tasks.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#define FULL_BAR "####################"
enum { BAR_WIDTH = sizeof FULL_BAR - 1, USUAL_COLUMNS = 80 };

static const char *const outcomes[] = {"correct", "did not compile", "failed to run", "timed out", "wrong"};

/* A one-way analysis of variance, as omega squared. */
static bool weigh(Arena *arena, const Study *study, Influence *influence) {
    size_t count = study->space->parameters.items[influence->parameter].values.count;
    struct {
        double count, sum, best;
    } *levels = arena_alloc(arena, count, sizeof *levels);
    double all = 0, sum = 0, squares = 0, between = 0, used = 0;
    vec_each(result, &study->results) {
        if (result->verdict != CORRECT)
            continue;
        double cost = log(result->time / study->best_time);
        __typeof__(levels) level = &levels[result->point[influence->parameter]];
        level->best = level->count++ ? fmin(level->best, cost) : cost;
        level->sum += cost;
        all++, sum += cost, squares += cost * cost;
    }
    for (size_t i = 0; i < count; i++) {
        if (levels[i].count) {
            used++;
            between += levels[i].sum * levels[i].sum / levels[i].count;
            influence->slowdown = fmax(influence->slowdown, exp(levels[i].best));
        }
    }
    if (used < 2)
        return false;
    double total = squares - sum * sum / all, noise = all > used ? (squares - between) / (all - used) : 0;
    influence->share = total > 0 ? fmax(0, (between - sum * sum / all - (used - 1) * noise) / (total + noise)) : 0;
    return true;
}

static int by_weight(const void *first, const void *second) {
    const Influence *a = first, *b = second;
    double lead = a->share != b->share ? a->share - b->share : a->slowdown - b->slowdown;
    return (lead < 0) - (lead > 0);
}

InfluenceVec find_influences(Arena *arena, const Study *study) {
    InfluenceVec influences = {0};
    double total = 0;
    for (size_t i = 0; i < study->space->parameters.count; i++) {
        Influence influence = {.parameter = i};
        if (weigh(arena, study, &influence))
            vec_push(arena, &influences, influence);
        total += influence.share;
    }
    /* In few trials parameters vary together, and each seems to explain what the others do. */
    vec_each(influence, &influences)
        influence->share /= fmax(1, total);
    if (influences.count)
        qsort(influences.items, influences.count, sizeof(Influence), by_weight);
    return influences;
}

void end_progress(FILE *stream) {
    if (can_show_progress(stream))
        fputs(CLEAR_LINE, stream);
}

static const char *bar(Arena *arena, double share) {
    return arena_printf(arena, "[%-*.*s]", BAR_WIDTH, (int)lround(share * BAR_WIDTH), FULL_BAR);
}

void show_progress(FILE *stream, const Study *study) {
    Arena arena = {0};
    const Result *last = &study->results.items[study->results.count - 1];
    const char *state = arena_printf(&arena, "%s %zu/%.0f, best %s", bar(&arena, study_progress(study)),
                                     study->results.count, fmax(study_limit(study), (double)study->results.count),
                                     study->best ? time_text(&arena, study->best_time) : "none");
    const char *point = point_text(&arena, study->space, last->point);
    const char *outcome = last->verdict == CORRECT ? time_text(&arena, last->time)
                                                   : arena_printf(&arena, "%s: %s", outcomes[last->verdict], last->why);
    struct winsize size = {0};
    if (!can_show_progress(stream)) {
        fprintf(stream, "%s | %s: %s\n", state, point, outcome);
    } else {
        if (last->verdict != CORRECT)
            fprintf(stream, CLEAR_LINE "%s: %s\n", point, outcome);
        ioctl(fileno(stream), TIOCGWINSZ, &size);
        if (study->best)
            state = arena_printf(&arena, "%s with %s", state, point_text(&arena, study->space, study->best));
        fprintf(stream, CLEAR_LINE "%.*s", (size.ws_col ?: USUAL_COLUMNS) - 1, state);
    }
    arena_free(&arena);
}

static void show_influences(Arena *arena, FILE *stream, const Study *study) {
    InfluenceVec influences = find_influences(arena, study);
    int width = (int)strlen("Parameter");
    vec_each(name, &study->space->names)
        width = (int)strlen(*name) > width ? (int)strlen(*name) : width;
    if (influences.count)
        fprintf(stream, "\n%-*s  %-*s  Its worst value costs\n", width, "Parameter", BAR_WIDTH + 7,
                "How much it mattered");
    vec_each(influence, &influences)
        fprintf(stream, "%-*s  %s %3.0f%%  %.2fx\n", width, study->space->names.items[influence->parameter],
                bar(arena, influence->share), 100 * influence->share, influence->slowdown);
}

void show_summary(FILE *stream, const Study *study) {
    Arena arena = {0};
    size_t counts[VERDICTS] = {0};
    double worst = 0;
    vec_each(result, &study->results) {
        counts[result->verdict]++;
        worst = result->verdict == CORRECT ? fmax(worst, result->time) : worst;
    }
    fprintf(stream, "Tried %zu of %s%.0f configurations: %zu correct", study->results.count,
            space_count_is_exact(study->space) ? "" : "about ", fmax(study_size(study), (double)study->results.count),
            counts[CORRECT]);
    for (Verdict verdict = CORRECT + 1; verdict < VERDICTS; verdict++)
        if (counts[verdict])
            fprintf(stream, ", %zu %s", counts[verdict], outcomes[verdict]);
    fputc('\n', stream);
    if (study->best) {
        fprintf(stream, "Best: %s\nTime: %s (the slowest took %s)\n", point_text(&arena, study->space, study->best),
                time_text(&arena, study->best_time), time_text(&arena, worst));
        show_influences(&arena, stream, study);
    }
    arena_free(&arena);
}
