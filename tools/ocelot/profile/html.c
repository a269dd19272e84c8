/* One page that needs no other file. It has no script, and its policy would let none run. All text from the program
 * goes through escaped(). */
#include "common/support/map.h"
#include "tools/ocelot/profile/profile.h"

#include <float.h>
#include <string.h>

enum { COLOURS = 8, TICKS = 5, OPEN_KERNELS = 5 };
/* The timeline's units. */
enum { LABEL_WIDTH = 190, PLOT_WIDTH = 960, MARGIN = 50, TRACK_HEIGHT = 26, BAR_HEIGHT = 20, BASELINE = 15 };

static const char head[] =
    "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\">\n"
    "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
    "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
    "<style>\n"
    ":root { color-scheme: light dark; --rule: #8884; --faint: #8881 }\n"
    "body { font: 14px/1.45 system-ui, sans-serif; max-width: 1240px; margin: 2em auto; padding: 0 1em }\n"
    "h1 { font-size: 1.5em } h2 { font-size: 1.1em; margin: 1.4em 0 .4em }\n"
    "h1, h2, summary, .legend { overflow-wrap: anywhere }\n"
    "section { overflow-x: auto; max-width: 100% }\n"
    "table { border-collapse: collapse; font-variant-numeric: tabular-nums }\n"
    "th, td { padding: .1em .7em; text-align: left; vertical-align: top; white-space: nowrap }\n"
    "th { border-bottom: 1px solid var(--rule); font-weight: 600 } tr:hover td { background-color: var(--faint) }\n"
    ".number { text-align: right } .waste { background: #e4572e40; font-weight: 600 }\n"
    "td:last-child:not(.number) { font: 13px/1.55 monospace; white-space: pre-wrap; overflow-wrap: anywhere;"
    " tab-size: 4; min-width: 12em }\n"
    ".bar { min-width: 9em; background: linear-gradient(to right, #4c8dd688 var(--share), var(--faint) 0) center / "
    "100% 80%"
    " no-repeat }\n"
    "details { border-top: 1px solid var(--rule); margin-top: 1.6em; padding-top: .8em }\n"
    "summary { font: 600 1.15em monospace; cursor: pointer }\n"
    ".tables { display: flex; flex-wrap: wrap; column-gap: 3em }\n"
    "svg { width: 100%; font-size: 13px } text { fill: currentColor } line { stroke: var(--rule) }\n"
    "rect { fill: var(--colour, #999) } .legend span { margin-right: 1.4em; display: inline-block }\n"
    ".legend b { color: var(--colour, #999) }\n"
    ".c0 { --colour: #4c8dd6 } .c1 { --colour: #f0923b } .c2 { --colour: #4fa862 } .c3 { --colour: #d65a5a }\n"
    ".c4 { --colour: #9a74c8 } .c5 { --colour: #45b5b5 } .c6 { --colour: #c9b037 } .c7 { --colour: #d67cb5 }\n"
    "</style>\n";

static const char *escaped(Arena *arena, const char *text) {
    char *copy = arena_array(arena, char, strlen(text) * strlen("&#38;") + 1), *end = copy;
    for (; *text; text++)
        if (strchr("&<>\"'", *text))
            end += sprintf(end, "&#%d;", *text);
        else
            *end++ = (char)((unsigned char)*text < ' ' && *text != '\t' ? '?' : *text);
    return copy;
}

static const char *name_of(Arena *arena, const json_t *activity) {
    return escaped(arena, json_text_at(activity, "name"));
}

static void write_cell(Arena *arena, FILE *out, const char *tag, const Cell *cell, double longest) {
    fprintf(out, "<%s", tag);
    if (cell->share >= 0)
        fprintf(out, " class=\"number bar\" style=\"--share:%.1f%%\"", 100 * cell->share / longest);
    else if (cell->is_number)
        fprintf(out, " class=\"number%s\"", cell->is_wasteful ? " waste" : "");
    fprintf(out, ">%s</%s>", escaped(arena, cell->text), tag);
}

static void write_tables(Arena *arena, FILE *out, TableVec tables) {
    vec_each(table, &tables) {
        fprintf(out, "<section><h2>%s</h2><table>\n", escaped(arena, table->title));
        double longest = DBL_MIN;
        vec_each(row, &table->rows)
            longest = (*row)->share > longest ? (*row)->share : longest;
        vec_each(row, &table->rows) {
            fputs("<tr>", out);
            for (size_t x = 0; x < table->width; x++)
                write_cell(arena, out, row == table->rows.items ? "th" : "td", &(*row)[x], longest);
            fputs("</tr>\n", out);
        }
        fputs("</table></section>\n", out);
    }
}

/* Returns the class of each activity that has a colour of its own: the longest kernels, and the transfers. */
static Map write_legend(Arena *arena, FILE *out, const Profile *profile) {
    const json_t *kernels = json_object_get(profile->summary, "kernels");
    const json_t *transfers = json_object_get(profile->summary, "transfers");
    Map classes = {0};
    fputs("<p class=\"legend\">", out);
    size_t shown = min_size(json_array_size(kernels), COLOURS - json_array_size(transfers));
    for (size_t i = 0; i < shown + json_array_size(transfers); i++) {
        const json_t *activity = i < shown ? json_array_get(kernels, i) : json_array_get(transfers, i - shown);
        map_put(arena, &classes, activity, arena_printf(arena, "c%zu", i));
        fprintf(out, "<span class=\"c%zu\"><b>&#9632;</b> %s</span>", i, name_of(arena, activity));
    }
    if (shown < json_array_size(kernels))
        fputs("<span><b>&#9632;</b> other kernels</span>", out);
    fputs("</p>\n", out);
    return classes;
}

/* A span is at least one unit wide, and is left out if that hides it, so the page stays small. */
static void write_spans(Arena *arena, FILE *out, const Profile *profile, const Map *classes, double scale) {
    size_t y = 0;
    double drawn = 0;
    vec_each(span, &profile->spans) {
        if (!y || !is_on_same_track(span, span - 1)) {
            y += TRACK_HEIGHT;
            drawn = -1;
            const char *process =
                json_object_size(profile->processes) > 1 ? arena_printf(arena, "%lld: ", span->pid) : "";
            fprintf(out, "<text y=\"%zu\">%s%s</text>\n", y + BASELINE, process, stream_name(arena, span));
        }
        double x = (double)span->start_ns * scale, width = (double)span->time_ns * scale;
        if (x + width <= drawn)
            continue;
        width = width < 1 ? 1 : width;
        drawn = x + width;
        fprintf(out,
                "<rect class=\"%s\" x=\"%.1f\" y=\"%zu\" width=\"%.1f\" height=\"%d\"><title>%s, %s</title></rect>\n",
                (const char *)map_get(classes, span->activity) ?: "", LABEL_WIDTH + x, y, width, BAR_HEIGHT,
                name_of(arena, span->activity), duration_text(arena, (double)span->time_ns));
    }
}

static void write_timeline(Arena *arena, FILE *out, const Profile *profile) {
    json_int_t end = 1;
    size_t height = TRACK_HEIGHT;
    vec_each(span, &profile->spans) {
        end = span->start_ns + span->time_ns > end ? span->start_ns + span->time_ns : end;
        height += span == profile->spans.items || !is_on_same_track(span, span - 1) ? TRACK_HEIGHT : 0;
    }
    fputs("<h2>Timeline</h2>\n", out);
    if ((json_int_t)profile->spans.count < profile->event_count)
        fprintf(out, "<p>The first %zu of %lld launches and transfers.</p>\n", profile->spans.count,
                profile->event_count);
    Map classes = write_legend(arena, out, profile);
    fprintf(out, "<svg role=\"img\" aria-label=\"Timeline\" viewBox=\"0 0 %d %zu\">\n",
            LABEL_WIDTH + PLOT_WIDTH + MARGIN, height);
    for (int i = 0; i <= TICKS; i++) {
        int x = LABEL_WIDTH + PLOT_WIDTH * i / TICKS;
        fprintf(out, "<line x1=\"%d\" x2=\"%d\" y1=\"%d\" y2=\"%zu\"/>", x, x, BAR_HEIGHT, height);
        fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>\n", x, BASELINE,
                duration_text(arena, (double)end * i / TICKS));
    }
    write_spans(arena, out, profile, &classes, PLOT_WIDTH / (double)end);
    fputs("</svg>\n", out);
}

void write_profile_html(Arena *arena, FILE *out, const Profile *profile) {
    const char *command = escaped(arena, command_text(arena, profile));
    fprintf(out, "%s<title>Profile of %s</title></head>\n<body><h1>Profile of %s</h1>\n", head, command, command);
    if (profile_caveat(profile))
        fprintf(out, "<p>%s</p>\n", profile_caveat(profile));
    write_tables(arena, out, program_tables(arena, profile));
    if (profile->spans.count)
        write_timeline(arena, out, profile);
    size_t shown = 0;
    json_each(kernel, json_object_get(profile->summary, "kernels")) {
        TableVec tables = kernel_tables(arena, profile, kernel);
        if (!tables.count)
            continue;
        fprintf(out, "<details%s><summary>%s</summary><div class=\"tables\">\n", shown++ < OPEN_KERNELS ? " open" : "",
                name_of(arena, kernel));
        write_tables(arena, out, tables);
        fputs("</div>\n", out);
        write_tables(arena, out, source_tables(arena, kernel));
        fputs("</details>\n", out);
    }
    fputs("</body></html>\n", out);
}
