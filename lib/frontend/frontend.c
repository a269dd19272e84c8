#include "frontend/frontend.h"

#include "common/support/text.h"
#include "grammar.h"

const PtxModule *ptx_skim(Arena *arena, Diag *diag, const Source *source, const StringMap *unskimmed) {
    unsigned earlier_errors = diag->errors;
    Parser parser = {.arena = arena, .diag = diag, .module = arena_new(arena, PtxModule), .next = {source, 1, 1}};
    parser.module->source = source;
    parser.unskimmed = unskimmed;
    /* Editors and containers leave these around the text. */
    Bytes text = without_byte_order_mark(source->text);
    parser.next.column += source->text.size - text.size;
    while (text.size && text.data[text.size - 1] == '\0')
        text.size--;
    if (text.size > MAX_SOURCE_BYTES) {
        diag_error(diag, parser.next, "the file is larger than " MAX_SOURCE_TEXT);
        return NULL;
    }
    open_module_scope(&parser);
    parse_text(&parser, text);
    return diag->errors == earlier_errors ? parser.module : NULL;
}

const PtxModule *ptx_parse(Arena *arena, Diag *diag, const Source *source) {
    return ptx_skim(arena, diag, source, NULL);
}
