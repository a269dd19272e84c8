/* Small helpers for strings. */
#ifndef OCELOT_COMMON_SUPPORT_TEXT_H
#define OCELOT_COMMON_SUPPORT_TEXT_H

#include "common/support/vec.h"

#include <stdbool.h>

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
bool text_ends_with(const char *text, const char *suffix);
/* Whether the text matches one of the shell patterns in a list that is separated by spaces. */
bool text_matches(const char *text, const char *patterns);
/* Leaves out empty pieces. */
StringVec text_split(Arena *arena, const char *text, const char *separators);
const char *text_join(Arena *arena, const StringVec *pieces, const char *separator);
/* Puts `mark` before each of the `special` characters, or doubles them if it is NUL. */
const char *text_escape(Arena *arena, const char *text, const char *special, char mark);
Bytes text_bytes(const char *text);
/* Some editors start a file of UTF-8 with one. */
Bytes without_byte_order_mark(Bytes text);

static inline const char *plural(size_t count) {
    return count == 1 ? "" : "s";
}

bool strings_contain(const StringVec *strings, const char *text);
void strings_append(Arena *arena, StringVec *strings, const StringVec *more);
#define strings_printf(arena, strings, ...) vec_push(arena, strings, arena_printf(arena, __VA_ARGS__))
/* Its items last as long as the enclosing block, or until it grows. */
#define STRINGS(...) ((StringVec){(const char *[]){__VA_ARGS__}, .count = COUNT_OF(((const char *[]){__VA_ARGS__}))})
#define strings_push(arena, strings, ...) strings_append(arena, strings, &STRINGS(__VA_ARGS__))

#endif
