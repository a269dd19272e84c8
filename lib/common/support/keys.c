#include "common/support/keys.h"

#include "common/support/text.h"
#include "common/system/file.h"

#include <string.h>

Key json_read(const JsonFile *file) {
    Key root = {file, .name = ""};
    Bytes text;
    if (!file_read_text(file->arena, file->diag, file->path, &text))
        return root;
    json_error_t error;
    root.json = json_loadb(text.data, text.size, JSON_REJECT_DUPLICATES, &error);
    if (json_is_object(root.json))
        return root;
    if (root.json)
        diag_error(file->diag, NO_LOC, "%s: expected a JSON object", file->path);
    else
        diag_error(file->diag, NO_LOC, "%s:%d:%d: this is not JSON: %s", file->path, error.line, error.column,
                   error.text);
    json_decref(root.json);
    return (Key){file, .name = ""};
}

const char *key_label(Key key) {
    return arena_printf(key.file->arena, "%s: %s", key.file->path, key.name);
}

bool key_error(Key key, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    diag_error(key.file->diag, NO_LOC, "%s: %s", key_label(key), arena_vprintf(key.file->arena, format, arguments));
    va_end(arguments);
    return false;
}

Key key_member(Key object, const char *name) {
    json_t *json = json_object_get(object.json, name);
    return (Key){object.file, arena_printf(object.file->arena, "%s%s%s", object.name, *object.name ? "." : "", name),
                 json_is_null(json) ? NULL : json};
}

Key key_item(Key array, size_t index) {
    return (Key){array.file, arena_printf(array.file->arena, "%s[%zu]", array.name, index),
                 json_array_get(array.json, index)};
}

size_t key_count(Key array) {
    if (array.json && !json_is_array(array.json))
        key_error(array, "expected a list");
    return json_array_size(array.json);
}

Key key_required(Key object, const char *name) {
    Key member = key_member(object, name);
    if (!member.json && json_is_object(object.json))
        key_error(member, "this key is missing");
    return member;
}

const char *key_text(Key key) {
    if (key.json && !json_is_string(key.json))
        key_error(key, "expected a string");
    return json_is_string(key.json) ? arena_strdup(key.file->arena, json_string_value(key.json)) : NULL;
}

int key_choice(Key key, const char *const *choices, size_t count, int absent) {
    const char *text = key_text(key);
    StringVec firsts = {0};
    for (size_t i = 0; text && i < count; i++) {
        if (text_matches(text, choices[i]))
            return (int)i;
        vec_push(key.file->arena, &firsts, arena_copy(key.file->arena, choices[i], strcspn(choices[i], " ")));
    }
    if (text)
        key_error(key, "'%s' is not supported; expected %s%s", text, count > 1 ? "one of " : "",
                  text_join(key.file->arena, &firsts, ", "));
    return absent;
}

void key_expect_only(Key object, const char *patterns) {
    if (object.json && !json_is_object(object.json))
        key_error(object, "expected an object");
    for (void *at = json_object_iter(object.json); at; at = json_object_iter_next(object.json, at))
        if (!text_matches(json_object_iter_key(at), patterns))
            diag_warning(object.file->diag, NO_LOC, "%s: this key is unknown, and ignored",
                         key_label(key_member(object, json_object_iter_key(at))));
}
