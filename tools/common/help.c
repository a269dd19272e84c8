/* The text of --help. scripts/man-page.sh and tools/common/completion.sh read it, and rely on its headings and columns.
 */
#include "tools/common/tool.h"

enum { NAME_COLUMNS = 22 };

static void print_row(Arena *arena, const char *name, const char *text) {
    if (strlen(name) > NAME_COLUMNS) {
        printf("  %s\n", name);
        name = "";
    }
    StringVec lines = text_split(arena, text, "\n");
    vec_each(line, &lines)
        printf("  %-*s  %s\n", NAME_COLUMNS, line == lines.items ? name : "", *line);
}

static const char *spell_option(Arena *arena, const Option *option) {
    StringVec names = text_split(arena, option->names, " ");
    const char *joined = text_join(arena, &names, ", ");
    if (!option->value)
        return joined;
    return arena_printf(arena, "%s%c%s", joined, text_after(names.items[names.count - 1], "--") ? '=' : ' ',
                        option->value);
}

void print_help(Arena *arena, const char *title, const Command *command) {
    printf("usage: %s %s\n\n%s\n", title, command->synopsis, command->summary);
    if (command->details)
        printf("\n%s", command->details);
    if (command->commands)
        puts("\nCommands:");
    for (const Command *const *member = command->commands; member && *member; member++)
        print_row(arena, (*member)->name, (*member)->summary);
    puts("\nOptions:");
    OptionVec options = list_options(arena, command);
    vec_each(option, &options)
        print_row(arena, spell_option(arena, *option), (*option)->help);
    if (!command->examples)
        return;
    puts("\nExamples:");
    StringVec examples = text_split(arena, command->examples, "\n");
    vec_each(example, &examples)
        printf("  %s\n", *example);
}
