#include "tools/common/tool.h"

#include "common/support/suggest.h"
#include "common/support/words.h"

const Option help_option = {"-h --help", NULL, "show this help"};
const Option version_option = {"--version", NULL, "show the version"};

typedef struct Reader {
    Arena *arena;
    Diag *diag;
    const Command *command;
    OptionVec options;
    char **words; /* Those still to be read. */
    CommandLine *line;
} Reader;

static const Option *find_option(const OptionVec *options, const char *name) {
    vec_each(option, options)
        if (text_matches(name, (*option)->names))
            return *option;
    return NULL;
}

OptionVec list_options(Arena *arena, const Command *command) {
    OptionVec options = {0};
    for (const Option *option = command->options; option && option->names; option++)
        vec_push(arena, &options, option);
    for (const Option *option = command->shared_options; option && option->names; option++)
        vec_push(arena, &options, option);
    vec_push(arena, &options, &help_option);
    if (!find_option(&options, version_option.names))
        vec_push(arena, &options, &version_option);
    return options;
}

StringVec list_option_names(Arena *arena, const Command *command) {
    StringVec all = {0};
    OptionVec options = list_options(arena, command);
    vec_each(option, &options) {
        StringVec names = text_split(arena, (*option)->names, " ");
        strings_append(arena, &all, &names);
    }
    return all;
}

static void check_choice(const Reader *reader, const char *name, const Given *given) {
    StringVec choices = text_split(reader->arena, given->option->value, "|");
    if (choices.count == 1 || strings_contain(&choices, given->value))
        return;
    diag_error(reader->diag, NO_LOC, "unknown value '%s' for %s; the values are %s", given->value, name,
               text_join(reader->arena, &choices, ", "));
    suggest_name(reader->diag, given->value, &choices);
}

/* `value` is NULL unless it was joined to the name. */
static void add_option(Reader *reader, const Option *option, const char *name, const char *value) {
    if (option->value && !value && *reader->words)
        value = *reader->words++;
    Given given = {option, option->value ? value : name};
    if (!option->value != !value)
        diag_error(reader->diag, NO_LOC, "option '%s' %s value", name, value ? "takes no" : "needs a");
    else if (value)
        check_choice(reader, name, &given);
    vec_push(reader->arena, &reader->line->options, given);
}

/* As in -oFILE and -lx. Returns false if a letter is unknown. */
static bool add_letters(Reader *reader, const char *letters) {
    for (; *letters; letters++) {
        const char *name = arena_printf(reader->arena, "-%c", *letters);
        const Option *option = find_option(&reader->options, name);
        if (!option)
            return false;
        add_option(reader, option, name, option->value && letters[1] ? letters + 1 : NULL);
        if (option->value)
            break;
    }
    return true;
}

static void read_option(Reader *reader, const char *word) {
    const char *equals = strchr(word, '=');
    const char *name = equals ? arena_copy(reader->arena, word, (size_t)(equals - word)) : word;
    const Option *option = find_option(&reader->options, name);
    if (option) {
        add_option(reader, option, name, equals ? equals + 1 : NULL);
    } else if (!add_letters(reader, word + 1)) {
        StringVec names = list_option_names(reader->arena, reader->command);
        diag_error(reader->diag, NO_LOC, "unknown option '%s'", name);
        suggest_name(reader->diag, name, &names);
    }
}

static void read_own_words(Reader *reader) {
    bool ends_at_operand = reader->command->operands == OPERANDS_PROGRAM || reader->command->commands;
    for (bool takes_options = true; *reader->words && !reader->diag->errors;) {
        const char *word = *reader->words++;
        if (takes_options && strcmp(word, "--") == 0) {
            takes_options = false;
            reader->line->has_dashes = true;
        } else if (takes_options && text_matches(word, "-?*")) {
            read_option(reader, word);
        } else {
            vec_push(reader->arena, &reader->line->operands, word);
            takes_options &= !ends_at_operand;
        }
    }
}

/* What follows an option such as -Xlinker is a question for another program. */
static void find_questions(Reader *reader) {
    for (char **word = reader->words; *word; word++) {
        const Option *option = find_option(&reader->options, *word);
        bool is_first = word == reader->words;
        if ((option == &help_option || option == &version_option) &&
            (is_first || (text_after(*word, "--") && !text_after(word[-1], "-X"))))
            add_option(reader, option, *word, NULL);
    }
}

bool read_command_line(Arena *arena, Diag *diag, const Command *command, char **words, CommandLine *line) {
    Reader reader = {arena, diag, command, list_options(arena, command), words, line};
    if (command->operands == OPERANDS_EVERYTHING) {
        find_questions(&reader);
        line->operands = words_expand(arena, words, &line->response_files);
    } else {
        read_own_words(&reader);
    }
    vec_push(arena, &line->operands, NULL);
    line->operands.count--;
    return !diag->errors;
}

const char *option_value(const CommandLine *line, const char *name) {
    const char *value = NULL;
    vec_each(given, &line->options)
        if (text_matches(name, given->option->names))
            value = given->value;
    return value;
}

StringVec option_values(Arena *arena, const CommandLine *line, const char *name) {
    StringVec values = {0};
    vec_each(given, &line->options)
        if (text_matches(name, given->option->names))
            vec_push(arena, &values, given->value);
    return values;
}
