#include "tools/ocelot/profile/profile.h"

#include "common/profile/counters.h"
#include "common/support/text.h"

#include <stdlib.h>
#include <string.h>

typedef enum Format {
    AS_TEXT,
    AS_CODE,  /* Without its indentation. */
    AS_PLACE, /* With the calls that lead there. */
    AS_INTEGER,
    AS_COUNT,
    AS_WASTE,
    AS_TIME,
    AS_RATIO,
    AS_EFFICIENCY,
    AS_SHARE, /* Of the column's sum. */
} Format;

typedef struct Column {
    const char *head;
    Format format;
    const char *key;
    const char *divisor; /* The key of one, or NULL. */
} Column;

static const Column kernel_columns[] = {
    {"Share", AS_SHARE, "time_ns", NULL},     {"Time", AS_TIME, "time_ns", NULL},
    {"Launches", AS_COUNT, "launches", NULL}, {"Mean", AS_TIME, "time_ns", "launches"},
    {"Min", AS_TIME, "min_ns", NULL},         {"Max", AS_TIME, "max_ns", NULL},
    {"Tier", AS_TEXT, "tier", NULL},          {"Width", AS_COUNT, "width", NULL},
    {"Kernel", AS_TEXT, "name", NULL},        {0},
};

static const Column transfer_columns[] = {
    {"Share", AS_SHARE, "time_ns", NULL},
    {"Time", AS_TIME, "time_ns", NULL},
    {"Count", AS_COUNT, "count", NULL},
    {"Bytes", AS_COUNT, "bytes", NULL},
    {"GB/s", AS_RATIO, "bytes", "time_ns"},
    {"Transfer", AS_TEXT, "name", NULL},
    {0},
};

static const Column flow_columns[] = {
    {"Warp instructions", AS_COUNT, "warp_instructions", NULL},
    {"Thread instructions", AS_COUNT, "thread_instructions", NULL},
    {"Lanes", AS_RATIO, "thread_instructions", "warp_instructions"},
    {"Guarded off", AS_COUNT, "guarded_off", NULL},
    {"Branches", AS_COUNT, "branches", NULL},
    {"Divergent", AS_WASTE, "divergent_branches", NULL},
    {0},
};

static const Column coalescing_columns[] = {
    {"Requests", AS_COUNT, "global_requests", NULL},           {"Sectors", AS_COUNT, "sectors", NULL},
    {"Per request", AS_RATIO, "sectors", "global_requests"},   {"Ideal sectors", AS_COUNT, "ideal_sectors", NULL},
    {"Coalescing", AS_EFFICIENCY, "ideal_sectors", "sectors"}, {0},
};

static const Column bank_columns[] = {
    {"Requests", AS_COUNT, "shared_requests", NULL},
    {"Wavefronts", AS_COUNT, "wavefronts", NULL},
    {"Per request", AS_RATIO, "wavefronts", "shared_requests"},
    {"Bank conflicts", AS_WASTE, "bank_conflicts", NULL},
    {0},
};

static const Column space_columns[] = {
    {"Share", AS_SHARE, "all", NULL},     {"Loaded", AS_COUNT, "load", NULL}, {"Stored", AS_COUNT, "store", NULL},
    {"Atomic", AS_COUNT, "atomic", NULL}, {"Space", AS_TEXT, "space", NULL},  {0},
};

static const Column instruction_columns[] = {
    {"Share", AS_SHARE, "warp_instructions", NULL},
    {"Warp", AS_COUNT, "warp_instructions", NULL},
    {"Thread", AS_COUNT, "thread_instructions", NULL},
    {"Instruction", AS_TEXT, "mnemonic", NULL},
    {0},
};

#define LINE_COUNTS                                                                                                    \
    {"Share", AS_SHARE, "warp_instructions", NULL}, {"Warp", AS_COUNT, "warp_instructions", NULL},                     \
        {"Lanes", AS_RATIO, "thread_instructions", "warp_instructions"},                                               \
        {"Divergent", AS_WASTE, "divergent_branches", NULL},                                                           \
        {"Coalescing", AS_EFFICIENCY, "ideal_sectors", "sectors"}, {                                                   \
        "Conflicts", AS_WASTE, "bank_conflicts", NULL                                                                  \
    }

static const Column line_columns[] = {
    LINE_COUNTS, {"Line", AS_PLACE, "line", NULL}, {"Source", AS_CODE, "text", NULL}, {0}};
static const Column source_columns[] = {
    LINE_COUNTS, {"Line", AS_INTEGER, "line", NULL}, {"Source", AS_TEXT, "text", NULL}, {0}};

static int by_weight(const void *first, const void *second, void *weigh) {
    json_int_t a = ((RowWeight *)weigh)(*(json_t *const *)first), b = ((RowWeight *)weigh)(*(json_t *const *)second);
    return (a < b) - (a > b);
}

void sort_rows(RowVec *rows, RowWeight *weigh) {
    if (rows->count)
        qsort_r((void *)rows->items, rows->count, sizeof(json_t *), by_weight, (void *)weigh);
}

const char *duration_text(Arena *arena, double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        ns /= 1000;
    return arena_printf(arena, "%.*f %s", !unit || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2, ns, units[unit]);
}

static const char *count_text(Arena *arena, json_int_t count) {
    if (count < 1000)
        return arena_printf(arena, "%lld", count);
    return arena_printf(arena, "%s,%03lld", count_text(arena, count / 1000), count % 1000);
}

static Cell number_cell(Arena *arena, const Column *column, json_int_t number, json_int_t divisor) {
    double quotient = (double)number / (double)divisor;
    Cell cell = {.is_number = true, .share = column->format == AS_SHARE ? quotient : -1};
    switch (column->format) {
    case AS_INTEGER: cell.text = arena_printf(arena, "%lld", number); break;
    case AS_TIME: cell.text = duration_text(arena, quotient); break;
    case AS_RATIO: cell.text = arena_printf(arena, "%.1f", quotient); break;
    case AS_EFFICIENCY:
    case AS_SHARE: cell.text = arena_printf(arena, "%.1f%%", 100 * quotient); break;
    default: cell.text = count_text(arena, number); break;
    }
    cell.is_wasteful = column->format == AS_WASTE ? number : column->format == AS_EFFICIENCY && number < divisor;
    return cell;
}

static const char *line_text(Arena *arena, const json_t *place) {
    return arena_printf(arena, "%s:%lld", basename(json_text_at(place, "file")), json_integer_at(place, "line"));
}

static const char *path_text(Arena *arena, const json_t *path) {
    const char *text = line_text(arena, path);
    json_each(call, json_object_get(path, "calls"))
        text = arena_printf(arena, "%s from %s", text, line_text(arena, call));
    return text;
}

static Cell make_cell(Arena *arena, const Column *column, const json_t *row, json_int_t sum) {
    const char *text = arena_strdup(arena, json_text_at(row, column->key) ?: "");
    json_int_t number = json_integer_at(row, column->key);
    json_int_t divisor = column->format == AS_SHARE ? sum : column->divisor ? json_integer_at(row, column->divisor) : 1;
    if (column->format >= AS_INTEGER && divisor && json_object_get(row, column->key))
        return number_cell(arena, column, number, divisor);
    if (column->format == AS_CODE)
        text += strspn(text, " \t");
    if (column->format == AS_PLACE)
        text = path_text(arena, row);
    return (Cell){text, .is_number = column->format >= AS_INTEGER, .share = -1};
}

static RowVec rows_of(Arena *arena, const json_t *object, const char *key) {
    RowVec rows = {0};
    json_each(row, json_object_get(object, key))
        vec_push(arena, &rows, row);
    return rows;
}

/* Shares are those of `all` the rows, of which some are `shown`. */
static void add_part(Arena *arena, TableVec *tables, const char *title, const Column *columns, RowVec shown,
                     RowVec all) {
    if (!shown.count)
        return;
    Table table = {.title = title};
    while (columns[table.width].head)
        table.width++;
    for (size_t i = 0; i <= shown.count; i++)
        vec_push(arena, &table.rows, arena_array(arena, Cell, table.width));
    for (size_t x = 0; x < table.width; x++) {
        const Column *column = &columns[x];
        json_int_t sum = 0;
        vec_each(row, &all)
            sum += json_integer_at(*row, column->key);
        table.rows.items[0][x] = (Cell){column->head, .is_number = column->format >= AS_INTEGER, .share = -1};
        for (size_t y = 0; y < shown.count; y++)
            table.rows.items[y + 1][x] = make_cell(arena, column, shown.items[y], sum);
    }
    vec_push(arena, tables, table);
}

static void add_table(Arena *arena, TableVec *tables, const char *title, const Column *columns, RowVec rows) {
    add_part(arena, tables, title, columns, rows, rows);
}

TableVec program_tables(Arena *arena, const Profile *profile) {
    TableVec tables = {0};
    add_table(arena, &tables, "Kernels", kernel_columns, rows_of(arena, profile->summary, "kernels"));
    add_table(arena, &tables, "Copies and fills", transfer_columns, rows_of(arena, profile->summary, "transfers"));
    return tables;
}

static void add_totals(Arena *arena, TableVec *tables, const char *title, const Column *columns, json_t *counts) {
    add_table(arena, tables, title, columns, (RowVec){&counts, .count = json_integer_at(counts, columns->key) != 0});
}

static void add_spaces(Arena *arena, TableVec *tables, const json_t *counts) {
    RowVec rows = {0};
    for (unsigned first = COUNT_BYTES; first < COUNTERS; first += ACCESS_KINDS) {
        const char *name = counter_name(first);
        json_int_t load = json_integer_at(counts, name), store = json_integer_at(counts, counter_name(first + 1)),
                   atomic = json_integer_at(counts, counter_name(first + 2));
        if (load || store || atomic)
            vec_push(arena, &rows,
                     json_pack("{ss% sI sI sI sI}", "space", name, strcspn(name, "_"), "load", load, "store", store,
                               "atomic", atomic, "all", load + store + atomic));
    }
    add_table(arena, tables, "Bytes", space_columns, rows);
    vec_each(row, &rows)
        json_decref(*row);
}

static json_int_t waste_of(const json_t *line) {
    return json_integer_at(line, "divergent_branches") + json_integer_at(line, "bank_conflicts") +
           json_integer_at(line, "sectors") - json_integer_at(line, "ideal_sectors");
}

static void add_lines(Arena *arena, TableVec *tables, const json_t *kernel, size_t limit) {
    RowVec all = rows_of(arena, kernel, "paths"), hot = all, others = {0};
    hot.count = all.count < limit ? all.count : limit;
    add_part(arena, tables, "Hottest lines", line_columns, hot, all);
    for (size_t i = hot.count; i < all.count; i++)
        if (waste_of(all.items[i]))
            vec_push(arena, &others, all.items[i]);
    sort_rows(&others, waste_of);
    others.count = others.count < limit ? others.count : limit;
    add_part(arena, tables, "Other lines that diverge, scatter or conflict", line_columns, others, all);
}

TableVec kernel_tables(Arena *arena, const Profile *profile, const json_t *kernel) {
    TableVec tables = {0};
    json_t *counts = json_object_get(kernel, "counts");
    add_totals(arena, &tables, "Control flow", flow_columns, counts);
    add_totals(arena, &tables, "Global memory", coalescing_columns, counts);
    add_totals(arena, &tables, "Shared memory", bank_columns, counts);
    add_spaces(arena, &tables, counts);
    add_lines(arena, &tables, kernel, profile->hot_lines);
    add_table(arena, &tables, "Instructions", instruction_columns, rows_of(arena, kernel, "instructions"));
    return tables;
}

static json_int_t earliness_of(const json_t *line) {
    return -json_integer_at(line, "line");
}

static void add_file(Arena *arena, TableVec *tables, const char *file, json_t *texts, RowVec all) {
    json_t *by_number = json_object(), *gap = json_pack("{ss}", "text", "..."), *row;
    const char *number;
    json_object_foreach(texts, number, row) {
        json_object_set_new(by_number, number, json_pack("{sI sO}", "line", strtoll(number, NULL, 10), "text", row));
    }
    vec_each(line, &all)
        if (strcmp(json_text_at(*line, "file"), file) == 0)
            json_object_set(by_number, arena_printf(arena, "%lld", json_integer_at(*line, "line")), *line);
    RowVec lines = {0}, shown = {0};
    json_object_foreach(by_number, number, row) {
        vec_push(arena, &lines, row);
    }
    sort_rows(&lines, earliness_of);
    vec_each(line, &lines) {
        if (line != lines.items && earliness_of(line[-1]) - earliness_of(*line) > 1)
            vec_push(arena, &shown, gap);
        vec_push(arena, &shown, *line);
    }
    add_part(arena, tables, file, source_columns, shown, all);
    json_decref(by_number);
    json_decref(gap);
}

TableVec source_tables(Arena *arena, const json_t *kernel) {
    TableVec tables = {0};
    const char *file;
    json_t *texts;
    json_object_foreach(json_object_get(kernel, "source"), file, texts) {
        add_file(arena, &tables, file, texts, rows_of(arena, kernel, "lines"));
    }
    return tables;
}

const char *command_text(Arena *arena, const Profile *profile) {
    StringVec words = {0};
    json_each(word, json_object_get(profile->summary, "command"))
        vec_push(arena, &words, json_string_value(word));
    return text_join(arena, &words, " ");
}

const char *profile_caveat(const Profile *profile) {
    if (!json_array_size(json_object_get(profile->summary, "kernels")))
        return "The program launched no kernel on Ocelot.";
    if (json_is_true(json_object_get(profile->summary, "counted")))
        return "Counting runs kernels in the thread tier on one worker, so these are not an ordinary run's times.";
    return NULL;
}
