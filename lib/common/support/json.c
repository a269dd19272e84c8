#include "common/support/json.h"

#include "common/support/text.h"

static json_t *from_latin_1(Bytes bytes) {
    Arena arena = {0};
    char *text = arena_array(&arena, char, 2 * bytes.size + 1), *end = text;
    for (size_t i = 0; i < bytes.size; i++) {
        unsigned char byte = (unsigned char)bytes.data[i];
        if (byte >= 0x80)
            *end++ = (char)(0xC0 | byte >> 6);
        *end++ = (char)(byte >= 0x80 ? byte & 0xBF : byte);
    }
    json_t *string = json_stringn(text, (size_t)(end - text));
    arena_free(&arena);
    return string;
}

json_t *json_bytes(Bytes bytes) {
    return json_stringn(bytes.data, bytes.size) ?: from_latin_1(bytes);
}

json_t *json_path(const char *path) {
    return from_latin_1(text_bytes(path));
}

const char *json_path_value(Arena *arena, const json_t *path) {
    const unsigned char *text = (const unsigned char *)json_string_value(path);
    if (!text)
        return NULL;
    char *bytes = arena_array(arena, char, json_string_length(path) + 1), *end = bytes;
    for (; *text; text += *text < 0x80 ? 1 : 2)
        *end++ = (char)(*text < 0x80 ? *text : text[0] << 6 | (text[1] & 0x3F));
    return bytes;
}

json_t *json_text(const char *text) {
    return text ? json_bytes(text_bytes(text)) : json_null();
}

const char *json_text_at(const json_t *object, const char *key) {
    return json_string_value(json_object_get(object, key));
}

json_int_t json_integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

void json_add_at(json_t *object, const char *key, json_int_t amount) {
    json_object_set_new(object, key, json_integer(json_integer_at(object, key) + amount));
}
