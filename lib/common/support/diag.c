#include "common/support/diag.h"

#include <ctype.h>
#include <string.h>

/* Bytes shown on each side of the caret, since generated or binary input can have huge lines. */
enum { EXCERPT_REACH = 120 };

static Bytes find_line(const Source *source, uint32_t number) {
    const char *start = source->text.data, *end = start + source->text.size;
    for (; number > 1; number--) {
        const char *newline = memchr(start, '\n', (size_t)(end - start));
        start = newline ? newline + 1 : end;
    }
    end = memchr(start, '\n', (size_t)(end - start)) ?: end;
    if (end > start && end[-1] == '\r')
        end--;
    return (Bytes){start, (size_t)(end - start)};
}

static void print_excerpt(FILE *stream, Loc loc) {
    Bytes line = find_line(loc.source, loc.line);
    size_t caret = min_size(loc.column ? loc.column - 1 : 0, line.size);
    size_t first = caret > EXCERPT_REACH ? caret - EXCERPT_REACH : 0;
    for (size_t i = first; i < line.size && i < caret + EXCERPT_REACH; i++) {
        unsigned char byte = (unsigned char)line.data[i];
        fputc(byte == '\t' || (isascii(byte) && isprint(byte)) ? byte : '?', stream);
    }
    fputc('\n', stream);
    for (size_t i = first; i < caret; i++)
        fputc(line.data[i] == '\t' ? '\t' : ' ', stream);
    fputs("^\n", stream);
}

PRINTF_LIKE(4, 0) static void print(const Diag *diag, Loc loc, const char *level, const char *format, va_list args) {
    if (!diag->stream || diag_is_full(diag))
        return;
    flockfile(diag->stream);
    if (loc.source)
        fprintf(diag->stream, "%s:%u:%u: %s: ", loc.source->name, loc.line, loc.column, level);
    else
        fprintf(diag->stream, "%s: %s: ", diag->tool, level);
    vfprintf(diag->stream, format, args);
    fputc('\n', diag->stream);
    if (loc.source && loc.source->text.size)
        print_excerpt(diag->stream, loc);
    funlockfile(diag->stream);
}

void diag_report(Diag *diag, Severity severity, Loc loc, const char *format, ...) {
    static const char *const levels[] = {"error", "warning", "note"};
    va_list args;
    va_start(args, format);
    print(diag, loc, levels[severity], format, args);
    va_end(args);
    diag->warnings += severity == SEVERITY_WARNING;
    if (severity == SEVERITY_ERROR && ++diag->errors == DIAG_ERROR_LIMIT && diag->stream)
        fprintf(diag->stream, "%s: note: too many errors; the rest are not shown\n", diag->tool);
}

bool diag_is_full(const Diag *diag) {
    return diag->errors >= DIAG_ERROR_LIMIT;
}
