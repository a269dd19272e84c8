/* The commands that show values. */
#include "support/demangle.h"
#include "support/text.h"
#include "tools/debug/values.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_PRINTED = 200, MAX_LISTED = 8, ROW_BYTES = 16, USUAL_BYTES = 64 };

Scope scope_of_focus(const Format *format) {
    return (Scope){focus.thread, focus.thread ? selected_place()->frame : NULL, format->type, format->letter == 'f'};
}

/* gdb's letters for a size may stand before or after the one for the format. */
Format read_format(const char *text) {
    static const char sizes[] = "bhwg";
    size_t digits = strspn(text, "0123456789");
    Format format = {.count = read_count(arena_copy(&scratch, text, digits), 0), .type = type_named(text + digits)};
    if (format.type)
        return format;
    unsigned bits = 0;
    for (const char *letter = text + digits, *end = text + strlen(text); letter < end; letter++)
        if (strchr(sizes, *letter))
            bits = 8U << (strchr(sizes, *letter) - sizes);
        else if (strchr(FORMAT_LETTERS, *letter) && !format.letter)
            format.letter = *letter;
        else
            refuse("'/%s' is not a format; use x, d, u, f or c, or a type such as f64", text);
    if (bits || format.letter == 'c')
        format.type = ptx_sized_type(PTX_BITS, bits ?: 8);
    return format;
}

PtxSpace take_space(const char **text) {
    static const char *const names[] = {[PTX_GLOBAL] = "global",
                                        [PTX_SHARED] = "shared",
                                        [PTX_LOCAL] = "local",
                                        [PTX_CONST] = "const|constant",
                                        [PTX_PARAM] = "param|parameter"};
    for (PtxSpace space = PTX_GLOBAL; space < COUNT_OF(names); space++) {
        const char *rest = *text;
        if (take_word(&rest, names[space]) && *rest) {
            *text = rest;
            return space;
        }
    }
    return PTX_GENERIC;
}

static const char *element_text(const Scope *scope, Value array, size_t index, char letter) {
    char bytes[2 * sizeof(uint64_t)];
    size_t size = size_of_type(array.type);
    read_memory(scope, bytes, array.space, array.address + index * size, size);
    return bytes_text(array.type, bytes, letter);
}

static const char *elements_text(const Scope *scope, Value array, size_t count, char letter, const char *separator) {
    StringVec texts = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(&scratch, &texts, element_text(scope, array, i, letter));
    return text_join(&scratch, &texts, separator);
}

static const char *value_text(const Scope *scope, Value value, const Format *format, size_t limit) {
    if (value.pointee)
        return address_text(value.space, value.bits);
    if (format->type && !value.length && format->type->bits <= value.type->bits && format->type->kind != PTX_BITS)
        value.type = format->type;
    if (!value.is_lvalue)
        return bytes_text(value.type, (const char *)&value.bits, format->letter == 'f' ? 0 : format->letter);
    if (!value.length)
        return element_text(scope, value, 0, format->letter);
    return arena_printf(&scratch, "{%s%s}",
                        elements_text(scope, value, min_size(value.length, limit), format->letter, ", "),
                        value.length > limit ? arena_printf(&scratch, ", ... %zu in all", value.length) : "");
}

void command_print(Arguments arguments) {
    Format format = read_format(arguments.format);
    Scope scope = scope_of_focus(&format);
    if (!*arguments.text)
        refuse("'print' needs an expression");
    Value value = evaluate_all(&scope, arguments.text);
    say("%s = %s\n", arguments.text,
        value_text(&scope, value, &format, strchr(arguments.text, '@') ? SIZE_MAX : MAX_PRINTED));
}

void command_examine(Arguments arguments) {
    Format format = read_format(arguments.format);
    Scope scope = scope_of_focus(&format);
    const char *text = arguments.text;
    PtxSpace space = (PtxSpace)arguments.variant ?: take_space(&text);
    Value address = *text || !arguments.variant ? evaluate(&scope, &text) : integer_value(0);
    if (address.is_lvalue && address.space != PTX_REG && address.type->bits < 64 && !address.length && !space)
        address.length = 1; /* A variable that is too small to hold an address. */
    Value row = dereference(&scope, rvalue(&scope, address), space);
    row.type = format.type ?: row.type;
    size_t size = size_of_type(row.type), per_row = ROW_BYTES / size;
    size_t count = format.count ?: arguments.variant ? 0 : 1;
    if (*text || !count)
        count = align_up(read_count(text, arguments.variant && !*arguments.text ? (uint32_t)size : USUAL_BYTES), size) /
                size;
    for (size_t done = 0; done < count; done += per_row, row.address += ROW_BYTES)
        say("%s:\t%s\n", address_text(row.space, row.address),
            elements_text(&scope, row, min_size(per_row, count - done), format.letter, "\t"));
}

static const char *listed_text(const Scope *scope, Value value) {
    return value_text(scope, value, &(Format){0}, MAX_LISTED);
}

static int by_name(const void *first, const void *second, void *symbols) {
    PtxSymbol *const *items = symbols;
    return strverscmp(items[*(const size_t *)first]->name, items[*(const size_t *)second]->name);
}

void show_registers(Arguments arguments) {
    focused_thread();
    StringVec names = text_split(&scratch, arguments.text, " \t");
    vec_each(name, &names)
        command_print((Arguments){"", *name, 0});
    Scope scope = scope_of_focus(&(Format){0});
    const PtxSymbolVec *symbols = &selected_place()->frame->function->symbols;
    size_t *order = arena_array(&scratch, size_t, symbols->count), count = 0;
    for (size_t i = 0; i < symbols->count && !names.count; i++)
        if (symbols->items[i]->kind == PTX_SYMBOL_REGISTER)
            order[count++] = i;
    qsort_r(order, count, sizeof *order, by_name, (void *)symbols->items);
    for (size_t i = 0; i < count; i++)
        say("%s = %s\n", symbols->items[order[i]]->name,
            listed_text(&scope, value_of_symbol(&scope, scope.frame, order[i])));
}

void show_parameters(Arguments arguments) {
    (void)arguments;
    const PtxSymbolVec *params = &selected_place()->frame->function->ptx->params;
    Scope scope = scope_of_focus(&(Format){0});
    for (size_t i = 0; i < params->count; i++)
        say("param%zu = %s\t(%s)\n", i, listed_text(&scope, value_of_parameter(&scope, i)), params->items[i]->name);
    if (!params->count)
        say("The function has no parameters.\n");
}

static void show_variable(const Scope *scope, const char *name, Value value) {
    say("%s = %s\t(%zu bytes at %s)\n", demangle(&scratch, name), listed_text(scope, value), size_of_value(value),
        address_text(value.space, value.address));
}

/* Thrust and libcu++ define dozens of empty objects in each file. */
static bool is_worth_listing(const VariableInfo *info) {
    return info->size > (strstr(info->name, "_INTERNAL_") ? 1 : 0);
}

/* Those of the callers too. */
void show_variables(Arguments arguments) {
    (void)arguments;
    const Instance *instance = focused_thread()->block->launch->launch->kernel->instance;
    Scope scope = scope_of_focus(&(Format){0});
    Map shown = {0};
    for (const Frame *frame = scope.thread->frames.items; frame <= scope.frame; frame++)
        vec_each(symbol, &frame->function->symbols) {
            if (((*symbol)->space != PTX_LOCAL && (*symbol)->space != PTX_SHARED) || map_get(&shown, *symbol))
                continue;
            map_put(&scratch, &shown, *symbol, *symbol);
            show_variable(&scope, (*symbol)->name,
                          value_of_symbol(&scope, frame, (size_t)(symbol - frame->function->symbols.items)));
        }
    vec_each(info, &instance->module->container.catalog.variables)
        if (instance_variable_of(instance, info)->address && is_worth_listing(info))
            show_variable(&scope, info->name, value_of_variable(&scope, instance_variable_of(instance, info)));
}
