#include "common/tuning/tuning.h"

#include "common/support/map.h"
#include "common/support/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Compilers number these through the whole file. */
#define NUMBERED_NAMES "$* LBB* BB[0-9]* Ltmp* Lfunc_* __local_depot* prototype_* __unnamed_*"

typedef struct Hasher {
    Arena arena;
    StringMap functions; /* To where each one's definition starts. */
    StringMap numbers;
    StringVec pending;
    uint64_t hash;
} Hasher;

static bool is_word_part(char c) {
    return isalnum((unsigned char)c) || (c && strchr("_$%.", c));
}

/* A word, a string or one other character. Empty at the end. */
static Bytes next_token(const char **text) {
    const char *at = *text;
    for (;;) {
        at += strspn(at, " \t\r\n\f\v");
        if (text_after(at, "//") || (text_after(at, ".loc") && isspace((unsigned char)at[strlen(".loc")])))
            at += strcspn(at, "\n");
        else if (text_after(at, "/*"))
            at = strstr(at, "*/") ? strstr(at, "*/") + strlen("*/") : at + strlen(at);
        else
            break;
    }
    const char *end = at + (*at != '\0');
    if (*at == '"') {
        end += strcspn(end, "\"\n");
        end += *end == '"';
    }
    while (is_word_part(*at) && is_word_part(*end))
        end++;
    *text = end;
    return (Bytes){at, (size_t)(end - at)};
}

static bool is(Bytes token, const char *text) {
    return token.size == strlen(text) && memcmp(token.data, text, token.size) == 0;
}

/* A function's name is the first word after its directive that is neither a directive nor in parentheses. */
static void find_functions(Hasher *hasher, const char *text) {
    const char *start = NULL, *name = NULL;
    int depth = 0;
    for (Bytes token; (token = next_token(&text)).size;) {
        depth += is(token, "(") - is(token, ")");
        if (is(token, ".entry") || is(token, ".func")) {
            start = text;
            name = NULL;
        } else if (start && !name && !depth && is_word_part(*token.data) && *token.data != '.') {
            name = arena_copy(&hasher->arena, token.data, token.size);
        } else if (name && is(token, "{")) {
            string_map_put(&hasher->arena, &hasher->functions, name, (void *)start);
            start = name = NULL;
        }
    }
}

/* FNV-1a, which unlike a library's hash is sure to stay as it is. */
static void mix(Hasher *hasher, const char *word) {
    do
        hasher->hash = (hasher->hash ^ (unsigned char)*word) * 0x100000001B3;
    while (*word++);
}

static void add_function(Hasher *hasher, const char *text) {
    int depth = 0;
    for (Bytes token; (token = next_token(&text)).size && !(is(token, "}") && depth == 1);) {
        depth += is(token, "{") - is(token, "}");
        const char *word = arena_copy(&hasher->arena, token.data, token.size);
        const char *callee = string_map_get(&hasher->functions, word);
        if (callee) {
            vec_push(&hasher->arena, &hasher->pending, callee);
            string_map_put(&hasher->arena, &hasher->functions, word, NULL);
        }
        if (strchr("$LB_p", *word) && text_matches(word, NUMBERED_NAMES) && !string_map_get(&hasher->numbers, word))
            string_map_put(&hasher->arena, &hasher->numbers, word,
                           arena_printf(&hasher->arena, "$%zu", hasher->numbers.table.count));
        mix(hasher, string_map_get(&hasher->numbers, word) ?: word);
    }
}

const char *kernel_fingerprint(Arena *arena, const char *ptx, const char *kernel) {
    Hasher hasher = {.hash = 0xCBF29CE484222325};
    find_functions(&hasher, ptx);
    vec_push(&hasher.arena, &hasher.pending, string_map_get(&hasher.functions, kernel) ?: "");
    string_map_put(&hasher.arena, &hasher.functions, kernel, NULL);
    for (size_t i = 0; i < hasher.pending.count; i++)
        add_function(&hasher, hasher.pending.items[i]);
    arena_free(&hasher.arena);
    return arena_printf(arena, "%016" PRIx64, hasher.hash);
}
