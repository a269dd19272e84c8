/* Takes a command line apart. */
#include "tools/debug/debugger.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

const char *skip_spaces(const char *text) {
    while (isspace((unsigned char)*text))
        text++;
    return text;
}

size_t word_length(const char *text) {
    return strcspn(text, " \t/(");
}

bool take_word(const char **text, const char *words) {
    size_t length = word_length(*text);
    if (!length || ptx_word_index(words, arena_copy(&scratch, *text, length)) < 0)
        return false;
    *text = skip_spaces(*text + length);
    return true;
}

const char *take_until_clauses(const char **text) {
    const char *start = *text, *end = start;
    for (; *end; end++) {
        const char *rest = skip_spaces(end);
        if ((end == start || rest != end) && take_word(&rest, "block|thread|if"))
            break;
    }
    *text = skip_spaces(end);
    return arena_copy(&scratch, start, (size_t)(end - start));
}

uint32_t read_count(const char *text, uint32_t usual) {
    char *end;
    unsigned long long count = strtoull(text, &end, 10);
    if (*text && (!isdigit((unsigned char)*text) || *end || count > INT32_MAX))
        refuse("'%s' is not a number from 0 to %d", text, INT32_MAX);
    return *text ? (uint32_t)count : usual;
}
