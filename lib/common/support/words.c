#include "common/support/words.h"

#include "common/support/text.h"
#include "common/system/file.h"

#include <ctype.h>
#include <string.h>

enum { MAX_RESPONSE_FILES = 1000 };

const char *words_quote(Arena *arena, const StringVec *words) {
    StringVec quoted = {0};
    vec_each(word, words)
        strings_printf(arena, &quoted, "\"%s\"", text_escape(arena, *word, "\"\\", '\\'));
    return text_join(arena, &quoted, "\n");
}

/* Removes the quotes and backslashes of the first word in place, and returns what follows it. */
static char *unquote_word(char *text) {
    char *end = text, closing = '\0';
    for (; *text && (closing || !isspace((unsigned char)*text)); text++) {
        if (*text == '\\' && text[1])
            *end++ = *++text;
        else if (*text == closing)
            closing = '\0';
        else if (!closing && (*text == '"' || *text == '\''))
            closing = *text;
        else
            *end++ = *text;
    }
    text += *text != '\0';
    *end = '\0';
    return text;
}

StringVec words_unquote(Arena *arena, const char *text) {
    StringVec words = {0};
    for (char *rest = arena_strdup(arena, text); *(rest += strspn(rest, " \t\n\v\f\r")); rest = unquote_word(rest))
        vec_push(arena, &words, rest);
    return words;
}

/* The limit ends files that name each other. */
static void expand(Arena *arena, StringVec *expanded, const char *word, StringVec *files) {
    Bytes contents;
    if (word[0] != '@' || files->count == MAX_RESPONSE_FILES || !file_try_read(arena, word + 1, &contents)) {
        vec_push(arena, expanded, word);
        return;
    }
    vec_push(arena, files, word + 1);
    StringVec inner = words_unquote(arena, without_byte_order_mark(contents).data);
    vec_each(each, &inner)
        expand(arena, expanded, *each, files);
}

StringVec words_expand(Arena *arena, char **words, StringVec *files) {
    StringVec expanded = {0};
    for (; *words; words++)
        expand(arena, &expanded, *words, files);
    return expanded;
}
