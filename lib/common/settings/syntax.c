#include "common/settings/keys.h"

#include "common/support/text.h"

#include <ctype.h>
#include <string.h>

#define NO_BREAK_SPACE "\xC2\xA0"

enum { MAX_DEPTH = 32, MAX_KEY_BYTES = 1024 };

typedef struct Parser {
    Arena *arena;
    const char *next;
    unsigned line, depth;
    Config config;
} Parser;

static bool fail_at(Parser *parser, unsigned line, const char *error) {
    if (!parser->config.error)
        parser->config = (Config){.error = error, .error_line = line};
    return false;
}

static bool is_graphic(char c) {
    return c > ' ' && c <= '~';
}

static bool expected(Parser *parser, const char *what) {
    char c = *parser->next;
    const char *found = !c              ? "the end of the file"
                        : is_graphic(c) ? arena_printf(parser->arena, "'%c'", c)
                                        : "a character that is not plain ASCII";
    return fail_at(parser, parser->line, arena_printf(parser->arena, "expected %s, but found %s", what, found));
}

static void advance_to(Parser *parser, const char *end) {
    for (; parser->next < end; parser->next++)
        parser->line += *parser->next == '\n' || (*parser->next == '\r' && parser->next[1] != '\n');
}

/* Skips spaces, comments and any of `also`, and returns the character after them. */
static char peek(Parser *parser, const char *also) {
    for (const char *end;; advance_to(parser, end)) {
        const char *at = parser->next;
        if (*at && (strchr(" \t\r\n\f\v", *at) || strchr(also, *at)))
            end = at + 1;
        else if (*at == '#' || text_after(at, "//"))
            end = at + strcspn(at, "\r\n");
        else if (text_after(at, "/*") && (end = strstr(at + 2, "*/")))
            end += 2;
        else if (!(end = text_after(at, NO_BREAK_SPACE)))
            return *at;
    }
}

static const char *printable_copy(Parser *parser, const char *start, const char *end) {
    char *text = arena_copy(parser->arena, start, (size_t)(end - start));
    for (char *c = text; *c; c++)
        if (*c != ' ' && !is_graphic(*c))
            *c = '?';
    return text;
}

static const char *read_quoted(Parser *parser) {
    const char *start = parser->next + 1, *end = start;
    for (; *end != *parser->next; end += 1 + (end[0] == '\\' && is_graphic(end[1]))) {
        if (!*end || *end == '\n' || *end == '\r') {
            fail_at(parser, parser->line, "a string is not closed");
            return NULL;
        }
    }
    parser->next = end + 1;
    return printable_copy(parser, start, end);
}

/* A key that is not ASCII could match none that counts, so it is more likely a word processor's quotation mark. */
static bool continues_word(const char *at, bool is_key) {
    if (text_after(at, "/*") || text_after(at, NO_BREAK_SPACE) || (text_after(at, "//") && at[-1] != ':'))
        return false;
    return is_graphic(*at) ? !strchr(is_key ? "{}[],;#\"':=" : "{}[],;#\"'", *at) : !is_key && !isascii(*at);
}

static const char *read_word(Parser *parser, bool is_key) {
    const char *start = parser->next;
    if (*start == '"' || *start == '\'')
        return read_quoted(parser);
    while (continues_word(parser->next, is_key))
        parser->next++;
    if (parser->next > start)
        return printable_copy(parser, start, parser->next);
    expected(parser, is_key ? "a key" : "a value");
    return NULL;
}

static bool read_value(Parser *parser, ConfigEntry *entry);

static bool read_member(Parser *parser, const char *outer) {
    ConfigEntry entry = {.line = parser->line};
    const char *name = read_word(parser, true);
    if (!name)
        return false;
    entry.key = *outer ? arena_printf(parser->arena, "%s.%s", outer, name) : name;
    if (strlen(entry.key) > MAX_KEY_BYTES)
        return fail_at(parser, entry.line, "a key is too long");
    if (peek(parser, "") != ':' && *parser->next != '=')
        return fail_at(parser, entry.line, arena_printf(parser->arena, "expected ':' after '%s'", name));
    parser->next++;
    bool is_object = peek(parser, "") == '{';
    if (!read_value(parser, &entry))
        return false;
    if (!is_object)
        vec_push(parser->arena, &parser->config.entries, entry);
    return true;
}

static bool read_group(Parser *parser, ConfigEntry *entry) {
    unsigned line = parser->line;
    char opener = *parser->next++, closer = opener == '{' ? '}' : ']';
    if (++parser->depth > MAX_DEPTH)
        return fail_at(parser, line, "the nesting is too deep");
    for (char c; (c = peek(parser, ",;")) != closer;) {
        if (!c)
            return fail_at(parser, line, arena_printf(parser->arena, "this '%c' is not closed", opener));
        if (!(opener == '{' ? read_member(parser, entry->key) : read_value(parser, entry)))
            return false;
    }
    parser->next++;
    parser->depth--;
    return true;
}

static bool read_value(Parser *parser, ConfigEntry *entry) {
    if (*parser->next == '{' || *parser->next == '[')
        return read_group(parser, entry);
    const char *word = read_word(parser, false);
    if (word)
        vec_push(parser->arena, &entry->values, word);
    return word != NULL;
}

Config config_parse(Arena *arena, Bytes text) {
    Parser parser = {arena, without_byte_order_mark(text).data, .line = 1};
    if (strlen(text.data) != text.size) {
        advance_to(&parser, text.data + strlen(text.data));
        fail_at(&parser, parser.line, "this is not UTF-8 text");
    }
    for (char c; !parser.config.error && (c = peek(&parser, ",;"));)
        c == '{' ? read_group(&parser, &(ConfigEntry){.key = ""}) : read_member(&parser, "");
    return parser.config;
}
