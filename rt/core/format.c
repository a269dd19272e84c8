#include "core/format.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char *reserve(Text *text, size_t bytes) {
    if (bytes > text->capacity - text->size) {
        text->capacity = 2 * (text->size + bytes);
        char *larger = must_allocate(text->capacity, 1);
        if (text->data)
            memcpy(larger, text->data, text->size);
        free(text->data);
        text->data = larger;
    }
    return text->data + text->size;
}

void text_append(Text *text, const char *data, size_t size) {
    if (size)
        memcpy(reserve(text, size), data, size);
    text->size += size;
}

static void append_formatted(Text *text, const char *format, ...) {
    va_list args, again;
    va_start(args, format);
    va_copy(again, args);
    int length = vsnprintf(NULL, 0, format, args);
    if (length > 0)
        text->size += (size_t)vsnprintf(reserve(text, (size_t)length + 1), (size_t)length + 1, format, again);
    va_end(again);
    va_end(args);
}

/* Each argument is aligned to its own size, or in a letter to a word. */
typedef struct Arguments {
    const char *base;
    size_t offset;
    int32_t count;
    bool is_letter;
    size_t bytes; /* Of a letter. What lies beyond them reads as zeros. */
} Arguments;

static size_t bytes_left(const Arguments *arguments) {
    return arguments->is_letter ? arguments->bytes - min_size(arguments->offset, arguments->bytes) : SIZE_MAX;
}

static void take(Arguments *arguments, void *value, size_t size) {
    arguments->offset = align_up(arguments->offset, arguments->is_letter ? sizeof(uint64_t) : size);
    if (size <= bytes_left(arguments))
        memcpy(value, arguments->base + arguments->offset, size);
    else
        memset(value, 0, size);
    arguments->offset += size;
    arguments->count++;
}

static const char *take_text(Arguments *arguments) {
    const char *text;
    if (!arguments->is_letter) {
        take(arguments, (void *)&text, sizeof text);
        return text;
    }
    arguments->offset = align_up(arguments->offset, sizeof(uint64_t));
    text = arguments->base + arguments->offset;
    if (!memchr(text, '\0', bytes_left(arguments)))
        return "";
    arguments->offset += strlen(text) + 1;
    return text;
}

static const char *take_number(const char *at, Arguments *arguments, int *number) {
    enum { HUGE_FIELD = 1 << 20 };
    if (*at == '*') {
        take(arguments, number, sizeof *number);
        *number = *number < -HUGE_FIELD ? -HUGE_FIELD : *number > HUGE_FIELD ? HUGE_FIELD : *number;
        return at + 1;
    }
    for (*number = 0; isdigit((unsigned char)*at); at++)
        *number = (int)min_size((size_t)*number * 10 + (size_t)(*at - '0'), HUGE_FIELD);
    return at;
}

/* The host's form of one conversion always takes its width and precision as arguments. */
typedef struct Conversion {
    char format[16];
    int width, precision;
    bool is_long;
    char type;
} Conversion;

/* `at` is just past the percent sign. Returns where the type letter is. */
static const char *parse_conversion(const char *at, Arguments *arguments, Conversion *conversion) {
    static const char flags[] = "-+ #0";
    *conversion = (Conversion){.format = "%", .precision = -1};
    char *out = conversion->format + 1;
    size_t flag_count = strspn(at, flags);
    for (const char *flag = flags; *flag; flag++)
        if (memchr(at, *flag, flag_count))
            *out++ = *flag;
    at = take_number(at + flag_count, arguments, &conversion->width);
    if (*at == '.')
        at = take_number(at + 1, arguments, &conversion->precision);
    out = stpcpy(out, "*.*");
    size_t halves = strspn(at, "h"), longs = strspn(at, "lLzjt");
    at += halves + longs;
    conversion->type = *at;
    if (*at && strchr("diouxX", *at)) {
        conversion->is_long = longs > 0;
        out = longs ? stpcpy(out, "ll") : mempcpy(out, "hh", min_size(halves, 2));
    }
    *out = *at;
    return at;
}

/* Returns false for a type that printf does not know. */
static bool convert(Text *line, const Conversion *c, Arguments *arguments) {
    union {
        int narrow;
        long long wide;
        double real;
        const char *pointer;
    } value;
    if (!c->type || !strchr("cdiouxXeEfFgGaAsp", c->type))
        return false;
    bool is_narrow = strchr("cdiouxX", c->type) && !c->is_long;
    if (c->type == 's')
        value.pointer = take_text(arguments);
    else
        take(arguments, &value, is_narrow ? sizeof value.narrow : sizeof value.wide);
    if (is_narrow)
        append_formatted(line, c->format, c->width, c->precision, value.narrow);
    else if (c->is_long)
        append_formatted(line, c->format, c->width, c->precision, value.wide);
    else if (c->type == 's' || c->type == 'p')
        append_formatted(line, c->format, c->width, c->precision, value.pointer);
    else
        append_formatted(line, c->format, c->width, c->precision, value.real);
    return true;
}

static void format_line(Text *line, const char *format, Arguments *arguments) {
    for (;;) {
        const char *percent = strchrnul(format, '%');
        text_append(line, format, (size_t)(percent - format));
        if (!*percent)
            return;
        Conversion conversion;
        const char *type = parse_conversion(percent + 1, arguments, &conversion);
        format = *type ? type + 1 : type;
        if (*type == '%')
            text_append(line, "%", 1);
        else if (!convert(line, &conversion, arguments))
            text_append(line, percent, (size_t)(format - percent));
    }
}

int32_t format_call(Text *text, const char *format, const void *arguments) {
    Arguments cursor = {.base = arguments};
    format_line(text, format, &cursor);
    return cursor.count;
}

void format_letter(Text *text, Bytes words) {
    Arguments cursor = {.base = words.data, .is_letter = true, .bytes = words.size};
    format_line(text, take_text(&cursor), &cursor);
}
