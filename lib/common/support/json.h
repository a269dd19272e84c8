/* What Jansson lacks. */
#ifndef OCELOT_COMMON_SUPPORT_JSON_H
#define OCELOT_COMMON_SUPPORT_JSON_H

#include "common/support/arena.h"

#include <jansson.h>

/* A string from any bytes, such as a path or a line of source. If they are not UTF-8, they count as Latin-1. */
json_t *json_bytes(Bytes bytes);
/* NULL gives null. */
json_t *json_text(const char *text);

/* A file's name that json_path_value() gives back byte for byte, or as NULL if it is no string. */
json_t *json_path(const char *path);
const char *json_path_value(Arena *arena, const json_t *path);

/* An object's member, or NULL or 0 if it has none of that type. */
const char *json_text_at(const json_t *object, const char *key);
json_int_t json_integer_at(const json_t *object, const char *key);

/* Adds to an integer member, which need not exist yet. */
void json_add_at(json_t *object, const char *key, json_int_t amount);

/* Like json_array_foreach(), but declares its variable. It is two loops, so `break` does not leave it. */
#define json_each(item, array)                                                                                         \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)                               \
        for (json_t *item = json_array_get(array, item##_index); item; item = NULL)

#endif
