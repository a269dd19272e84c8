#include "tune/results.h"

bool json_to_value(const json_t *json, Value *value) {
    *value = json_is_string(json)    ? (Value){VALUE_TEXT, .text = json_string_value(json)}
             : json_is_integer(json) ? int_value(json_integer_value(json))
             : json_is_real(json)    ? float_value(json_real_value(json))
                                     : bool_value(json_is_true(json));
    return value->kind != VALUE_BOOL || json_is_boolean(json);
}

json_t *json_from_value(Value value) {
    return value.kind == VALUE_TEXT    ? json_text(value.text)
           : value.kind == VALUE_FLOAT ? json_real(value.real)
           : value.kind == VALUE_INT   ? json_integer(value.integer)
                                       : json_boolean(value.integer);
}

const char *key_word(Key key) {
    Value value;
    if (json_to_value(key.json, &value))
        return arena_strdup(key.file->arena, value_text(key.file->arena, value));
    if (key.json)
        key_error(key, "expected a number or a string");
    return NULL;
}
