/* The meaning of configure.ocelot's keys. */
#ifndef OCELOT_COMMON_SETTINGS_KEYS_H
#define OCELOT_COMMON_SETTINGS_KEYS_H

#include "common/settings/settings.h"
#include "common/support/vec.h"

/* Changes what the file sets, if there is one. */
void apply_config_file(FILE *messages, Settings *settings);

/* Writes a line, unless `messages` is NULL. */
void say(FILE *messages, const char *format, ...) PRINTF_LIKE(2, 3);

/* The place of a word in a list that is separated by spaces, whatever its case, or -1. */
int find_word(const char *word, const char *list);

/* Numbers too large for an int become the largest. */
bool read_whole_number(const char *text, int *number);

/* syntax.c. Reads configure.ocelot, which is JSON as people type it: quotes, commas and the outer braces may be left
 * out, and there may be comments. */
typedef struct ConfigEntry {
    const char *key;  /* With those of the enclosing objects, such as "executive.devices". */
    StringVec values; /* One, or a list's. They hold no control characters. */
    unsigned line;
} ConfigEntry;

typedef struct Config {
    Vec(ConfigEntry) entries;
    const char *error; /* If it is not NULL, there are no entries. */
    unsigned error_line;
} Config;

/* The text is followed by a NUL. */
Config config_parse(Arena *arena, Bytes text);

#endif
