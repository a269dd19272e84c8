#include "frontend/frontend.h"

#include "grammar.h"

#include <string.h>

/* Drops what editors and containers leave around the text. */
static Bytes trim(Bytes text, Loc *start) {
    static const char byte_order_mark[] = "\xEF\xBB\xBF";
    size_t mark_size = strlen(byte_order_mark);
    if (text.size >= mark_size && memcmp(text.data, byte_order_mark, mark_size) == 0) {
        text = (Bytes){text.data + mark_size, text.size - mark_size};
        start->column += mark_size;
    }
    while (text.size && text.data[text.size - 1] == '\0')
        text.size--;
    return text;
}

const PtxModule *ptx_parse(Arena *arena, Diag *diag, const Source *source) {
    unsigned earlier_errors = diag->errors;
    Parser parser = {.arena = arena, .diag = diag, .module = arena_new(arena, PtxModule), .next = {source, 1, 1}};
    parser.module->source = source;
    Bytes text = trim(source->text, &parser.next);
    if (text.size > MAX_SOURCE_BYTES) {
        diag_error(diag, parser.next, "the file is larger than " MAX_SOURCE_TEXT);
        return NULL;
    }
    open_module_scope(&parser);
    parse_text(&parser, text);
    return diag->errors == earlier_errors ? parser.module : NULL;
}
