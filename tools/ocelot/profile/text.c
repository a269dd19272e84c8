/* The report for a terminal. */
#include "tools/ocelot/profile/profile.h"

#include <ctype.h>
#include <string.h>

enum { MAX_CELL_BYTES = 120 };

/* Source text must not steer the terminal, and a template's name can fill it. */
static const char *printable(Arena *arena, const char *text) {
    enum { UTF8_KIND = 0xC0, UTF8_CONTINUATION = 0x80 };
    size_t length = strnlen(text, MAX_CELL_BYTES);
    while (length && (text[length] & UTF8_KIND) == UTF8_CONTINUATION)
        length--;
    char *copy = arena_printf(arena, "%.*s%s", (int)length, text, text[length] ? "..." : "");
    for (char *c = copy; *c; c++)
        if (iscntrl((unsigned char)*c))
            *c = *c == '\t' ? ' ' : '?';
    return copy;
}

static void write_table(Arena *arena, FILE *out, const Table *table, const char *indent) {
    size_t *widths = arena_array(arena, size_t, table->width);
    vec_each(row, &table->rows)
        for (size_t x = 0; x < table->width; x++) {
            size_t width = strlen((*row)[x].text = printable(arena, (*row)[x].text));
            widths[x] = width > widths[x] ? width : widths[x];
        }
    fprintf(out, "\n%s%s\n", indent, table->title);
    vec_each(row, &table->rows) {
        fputs(indent, out);
        for (size_t x = 0; x < table->width; x++) {
            int width = (int)widths[x];
            fprintf(out, "  %*s", (*row)[x].is_number ? width : x + 1 < table->width ? -width : 0, (*row)[x].text);
        }
        fputc('\n', out);
    }
}

void write_profile_text(Arena *arena, FILE *out, const Profile *profile) {
    fprintf(out, "Profile of %s\n", printable(arena, command_text(arena, profile)));
    if (profile_caveat(profile))
        fprintf(out, "%s\n", profile_caveat(profile));
    TableVec tables = program_tables(arena, profile);
    vec_each(table, &tables)
        write_table(arena, out, table, "");
    json_each(kernel, json_object_get(profile->summary, "kernels")) {
        tables = kernel_tables(arena, profile, kernel);
        if (tables.count)
            fprintf(out, "\nCounts of %s\n", printable(arena, json_text_at(kernel, "name")));
        vec_each(table, &tables)
            write_table(arena, out, table, "  ");
    }
}
