/* Two panels: each trial's time with the best so far, and a bar for each parameter's influence. */
#include "tune/report.h"

#include <math.h>

enum {
    WIDTH = 720,
    LEFT = 170,
    RIGHT = 700,
    TOP = 40,
    BOTTOM = 280,
    TICKS = 4,
    ROW = 22,
    BARS_TOP = 370,
    MAX_DOTS = 4000
};

typedef struct Canvas {
    Arena *arena;
    StringVec lines;
    double fastest, slowest, trials;
} Canvas;

#define DRAW(canvas, ...) strings_printf((canvas)->arena, &(canvas)->lines, __VA_ARGS__)

static void label(Canvas *canvas, double x, double y, const char *anchor, const char *text) {
    DRAW(canvas, "<text x='%.1f' y='%.1f' text-anchor='%s'>%s</text>", x, y, anchor, text);
}

static double x_of(const Canvas *canvas, size_t trial) {
    return LEFT + (RIGHT - LEFT) * ((double)trial + 0.5) / canvas->trials;
}

static double y_of(const Canvas *canvas, double time) {
    return BOTTOM - (BOTTOM - TOP) * log(time / canvas->fastest) / log(canvas->slowest / canvas->fastest);
}

static void draw_axes(Canvas *canvas) {
    label(canvas, LEFT, TOP - 16, "start", "Time of each trial, the best so far (line), and failures (red)");
    for (int i = 0; i <= TICKS; i++) {
        double time = canvas->fastest * pow(canvas->slowest / canvas->fastest, (double)i / TICKS);
        DRAW(canvas, "<path d='M%d %.1fH%d' stroke='#ddd'/>", LEFT, y_of(canvas, time), RIGHT);
        label(canvas, LEFT - 8, y_of(canvas, time) + 4, "end", time_text(canvas->arena, time));
    }
    label(canvas, LEFT, BOTTOM + 30, "start", "trial 1");
    label(canvas, RIGHT, BOTTOM + 30, "end", arena_printf(canvas->arena, "trial %.0f", canvas->trials));
}

static void draw_trials(Canvas *canvas, const Study *study) {
    const char *line = NULL;
    double best = INFINITY;
    for (size_t i = 0; i < study->results.count; i++) {
        const Result *result = &study->results.items[i];
        bool is_correct = result->verdict == CORRECT;
        double x = x_of(canvas, i), y = is_correct ? y_of(canvas, result->time) : BOTTOM + 10;
        if (i % (1 + study->results.count / MAX_DOTS) == 0)
            DRAW(canvas, "<circle cx='%.1f' cy='%.1f' r='2.5' fill='%s'/>", x, y, is_correct ? "#8ab" : "#c33");
        if (is_correct && result->time < best) {
            best = result->time;
            line = arena_printf(canvas->arena, line ? "%sH%.1fV%.1f" : "%sM%.1f %.1f", line ?: "", x, y);
        }
    }
    DRAW(canvas, "<path d='%sH%d' fill='none' stroke='#146' stroke-width='2'/>", line, RIGHT);
}

static void draw_influences(Canvas *canvas, const Study *study, const InfluenceVec *influences) {
    double y = BARS_TOP;
    if (influences->count)
        label(canvas, LEFT, y - 16, "start", "Share of the variance in time that each parameter explains alone");
    vec_each(influence, influences) {
        double length = (RIGHT - LEFT - 40) * influence->share;
        label(canvas, LEFT - 8, y + 12, "end", study->space->names.items[influence->parameter]);
        DRAW(canvas, "<rect x='%d' y='%.0f' width='%.1f' height='16' fill='#146'/>", LEFT, y, length);
        label(canvas, LEFT + length + 6, y + 12, "start",
              arena_printf(canvas->arena, "%.0f%%", 100 * influence->share));
        y += ROW;
    }
}

Bytes draw_plot(Arena *arena, const Study *study) {
    Canvas canvas = {arena, .fastest = study->best_time, 1.01 * study->best_time, (double)study->results.count};
    vec_each(result, &study->results)
        canvas.slowest = result->verdict == CORRECT ? fmax(canvas.slowest, result->time) : canvas.slowest;
    InfluenceVec influences = find_influences(arena, study);
    DRAW(&canvas,
         "<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%zu' font-family='sans-serif' "
         "font-size='12'>\n<rect width='100%%' height='100%%' fill='white'/>",
         WIDTH, BARS_TOP + ROW * (influences.count + 1));
    draw_axes(&canvas);
    draw_trials(&canvas, study);
    draw_influences(&canvas, study, &influences);
    DRAW(&canvas, "</svg>\n");
    return text_bytes(text_join(arena, &canvas.lines, "\n"));
}
