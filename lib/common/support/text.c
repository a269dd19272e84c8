#include "common/support/text.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

enum { MAX_PATTERN_BYTES = 64 };

const char *text_after(const char *text, const char *prefix) {
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool text_ends_with(const char *text, const char *suffix) {
    size_t length = strlen(text), suffix_length = strlen(suffix);
    return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

bool text_matches(const char *text, const char *patterns) {
    while (*patterns) {
        char pattern[MAX_PATTERN_BYTES] = {0};
        size_t length = strcspn(patterns, " ");
        assert(length < sizeof pattern);
        if (fnmatch(memcpy(pattern, patterns, length), text, 0) == 0)
            return true;
        patterns += length + (patterns[length] == ' ');
    }
    return false;
}

StringVec text_split(Arena *arena, const char *text, const char *separators) {
    StringVec pieces = {0};
    char *rest = arena_strdup(arena, text);
    for (const char *piece; (piece = strsep(&rest, separators));)
        if (*piece)
            vec_push(arena, &pieces, piece);
    return pieces;
}

const char *text_join(Arena *arena, const StringVec *pieces, const char *separator) {
    size_t size = 1;
    vec_each(piece, pieces)
        size += strlen(*piece) + strlen(separator);
    char *text = arena_alloc(arena, size, 1), *end = text;
    vec_each(piece, pieces)
        end = stpcpy(piece == pieces->items ? end : stpcpy(end, separator), *piece);
    return text;
}

const char *text_escape(Arena *arena, const char *text, const char *special, char mark) {
    char *escaped = arena_array(arena, char, 2 * strlen(text) + 1), *end = escaped;
    for (; *text; *end++ = *text++)
        if (strchr(special, *text))
            *end++ = (char)(mark ?: *text);
    return escaped;
}

Bytes text_bytes(const char *text) {
    return (Bytes){text, strlen(text)};
}

Bytes without_byte_order_mark(Bytes text) {
    static const char mark[] = {'\xEF', '\xBB', '\xBF'};
    bool has_mark = text.size >= sizeof mark && memcmp(text.data, mark, sizeof mark) == 0;
    return has_mark ? (Bytes){text.data + sizeof mark, text.size - sizeof mark} : text;
}

bool strings_contain(const StringVec *strings, const char *text) {
    vec_each(item, strings)
        if (strcmp(*item, text) == 0)
            return true;
    return false;
}

void strings_append(Arena *arena, StringVec *strings, const StringVec *more) {
    vec_append(arena, strings, more);
}
