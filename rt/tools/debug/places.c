/* Where a thread is, in the source and in the PTX. */
#include "support/demangle.h"
#include "support/text.h"
#include "tools/debug/debugger.h"

#include <stdlib.h>
#include <string.h>

enum { LISTED_LINES = 10 };

Focus focus;

bool has_line(const TracedInstruction *instruction) {
    return instruction->position == &instruction->statement->position;
}

static bool is_in_toolkit(const Place *place) {
    static Map answers;
    if (!map_get(&answers, place->file))
        map_put(&lasting, &answers, place->file, is_toolkit_file(place->file) ? "yes" : "");
    return *(const char *)map_get(&answers, place->file);
}

static void add_positions(PlaceVec *places, const Frame *frame, const PtxPosition *position) {
    if (position->inlined_at)
        add_positions(places, frame, position->inlined_at);
    const char *file = position_file(frame->function->unit, position);
    if (file)
        vec_push(&lasting, places, (Place){frame, position, file, position->line});
}

size_t find_places(const TracedThread *thread, PlaceVec *places) {
    places->count = 0;
    vec_each(frame, &thread->frames) {
        size_t before = places->count;
        if (frame->at)
            add_positions(places, frame, frame->at->position);
        if (places->count == before)
            vec_push(&lasting, places,
                     (Place){frame, NULL, frame->function->unit->source.name,
                             frame->at ? frame->at->info.ptx_line : frame->function->ptx->symbol->loc.line});
    }
    size_t depth = places->count;
    while (depth && (places->items[depth - 1].position ? is_in_toolkit(&places->items[depth - 1])
                                                       : places->items[0].position != NULL))
        depth--;
    return depth ?: places->count;
}

/* The label marks a string in the section .debug_str, which is spelled in lines of `.b8`. */
static const char *read_debug_string(const TracedUnit *unit, const char *label) {
    const char *section = strstr(unit->source.text.data, ".debug_str");
    const char *text = section ? strstr(section, arena_printf(&scratch, "%s:", label)) : NULL;
    Vec(char) string = {0};
    for (text = text ? text + strlen(label) + 1 : ""; *text;) {
        text += strspn(text, ", \t\r\n");
        text = text_after(text, ".b8") ?: text;
        char byte = (char)strtoul(text, (char **)&text, 0);
        if (!byte)
            break;
        vec_push(&scratch, &string, byte);
    }
    return string.count ? demangle(&lasting, arena_copy(&lasting, string.items, string.count)) : "inlined code";
}

/* The front end keeps no sections, so this looks for the directive in the text. */
const char *inlined_name(const TracedInstruction *instruction, const PtxPosition *position) {
    static StringMap names;
    const TracedUnit *unit = instruction->function->unit;
    for (uint32_t line = instruction->info.ptx_line; line > instruction->function->ptx->symbol->loc.line; line--) {
        Bytes text = ptx_line(unit, line);
        if (!memmem(text.data, text.size, "function_name", strlen("function_name")))
            continue;
        StringVec words = text_split(&scratch, arena_copy(&scratch, text.data, text.size), ", \t");
        enum { FILE_WORD = 1, LINE_WORD, COLUMN_WORD, LABEL_WORD = 5 };
        if (words.count <= LABEL_WORD || strtoul(words.items[FILE_WORD], NULL, 0) != position->file ||
            strtoul(words.items[LINE_WORD], NULL, 0) != position->line ||
            strtoul(words.items[COLUMN_WORD], NULL, 0) != position->column)
            continue;
        const char *key = arena_printf(&scratch, "%p %s", (const void *)unit, words.items[LABEL_WORD]);
        if (!string_map_get(&names, key))
            string_map_put(&lasting, &names, arena_strdup(&lasting, key),
                           (void *)read_debug_string(unit, words.items[LABEL_WORD]));
        return string_map_get(&names, key);
    }
    return "inlined code";
}

void focus_on(TracedThread *thread, size_t depth) {
    focus.thread = thread;
    size_t own = find_places(thread, &focus.places);
    focus.depth = depth <= focus.places.count ? depth : own;
    focus.selected = focus.depth - 1;
    focus.next_listed = 0;
}

const Place *selected_place(void) {
    focused_thread();
    return &focus.places.items[focus.selected];
}

void show_function(const Place *place) {
    bool is_inlined = place->position && place->position->inlined_at;
    say("%s at %s:%u\n", is_inlined ? inlined_name(place->frame->at, place->position) : place->frame->function->name,
        place->file, place->line);
}

static Bytes text_of_line(const Place *place, uint32_t line) {
    return place->position ? source_line(place->file, line) : ptx_line(place->frame->function->unit, line);
}

void show_instruction(const TracedInstruction *instruction) {
    say("=> ptx:%u\t%s\n", instruction->info.ptx_line, instruction->info.text);
}

void show_line(const Place *place) {
    Bytes text = text_of_line(place, place->line);
    if (text.data)
        say("%u\t%.*s\n", place->line, (int)text.size, text.data);
    else
        say("%u\t(cannot read %s)\n", place->line, place->file);
}

/* Calls into the toolkit's headers are shown, but inlined code that the thread has yet to enter is not. */
static size_t shown_depth(void) {
    focused_thread();
    bool has_entered_all = focus.depth >= find_places(focus.thread, &focus.places);
    return has_entered_all ? focus.places.count : focus.depth;
}

void command_backtrace(Arguments arguments) {
    (void)arguments;
    for (size_t depth = shown_depth(), number = 0; number < depth; number++) {
        say("#%-2zu ", number);
        show_function(&focus.places.items[depth - 1 - number]);
    }
}

void command_frame(Arguments arguments) {
    int64_t depth = (int64_t)shown_depth(), number = depth - 1 - (int64_t)focus.selected;
    number = arguments.variant ? number + arguments.variant * (int64_t)read_count(arguments.text, 1)
                               : read_count(arguments.text, (uint32_t)number);
    if (number < 0 || number >= depth)
        refuse("the frames go from 0 to %d", (int)depth - 1);
    focus.selected = (size_t)(depth - 1 - number);
    focus.next_listed = 0;
    say("#%-2d ", (int)number);
    show_function(selected_place());
    show_line(selected_place());
}

/* Returns the first line that is not listed. */
static uint32_t list_lines(const Place *place, const char *range, uint32_t first) {
    StringVec numbers = text_split(&scratch, range, ", \t");
    if (numbers.count > 2)
        refuse("expected LINE or LINE,LINE instead of '%s'", range);
    uint32_t middle = numbers.count ? read_count(numbers.items[0], 0) : place->line;
    if (numbers.count || !first)
        first = numbers.count == 2 ? middle : middle > LISTED_LINES / 2 ? middle - LISTED_LINES / 2 : 1;
    uint32_t last = numbers.count == 2 ? read_count(numbers.items[1], 0) : first + LISTED_LINES - 1, line = first;
    if (!text_of_line(place, first).data)
        refuse(text_of_line(place, 1).data ? "%s has no line %u" : "cannot read %s for line %u", place->file, first);
    for (Bytes text; line <= last && (text = text_of_line(place, line)).data; line++)
        say("%s %u\t%.*s\n", line == place->line ? "=>" : "  ", line, (int)text.size, text.data);
    return line;
}

void command_list(Arguments arguments) {
    if (take_word(&arguments.text, "ptx")) {
        command_disassemble(arguments);
        return;
    }
    Place place = *selected_place();
    const char *colon = strrchr(arguments.text, ':');
    if (colon && !text_ends_with(place.file, arena_copy(&scratch, arguments.text, (size_t)(colon - arguments.text))))
        refuse("'list' shows only the file of the selected frame, %s", place.file);
    focus.next_listed = list_lines(&place, colon ? colon + 1 : arguments.text, focus.next_listed);
}

void command_disassemble(Arguments arguments) {
    const Frame *frame = selected_place()->frame;
    list_lines(&(Place){frame, NULL, frame->function->unit->source.name, frame->at ? frame->at->info.ptx_line : 1},
               arguments.text, 0);
}
