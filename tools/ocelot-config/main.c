#include "link/link.h"
#include "tools/common/tool.h"

static const Option options[] = {
    {"-v --version", NULL, "Ocelot's version"},
    {"-x --cxxflags", NULL, "flags for compiling against its headers"},
    {"-p --prefix", NULL, "where it is"},
    {"-l --libs", NULL, "flags that make gcc or clang link as ocelot-ld does"},
    {"-i --includedir", NULL, "where its headers are"},
    {"-L --libdir", NULL, "where its runtime is"},
    {"-b --bindir", NULL, "where its tools are"},
    {"-t --trace", NULL, "nothing: there is no separate trace library"},
    {0},
};

/* In the order of the output. Each is a format that takes the prefix. */
static const struct {
    const char *option, *text;
} answers[] = {
    {"-v", OCELOT_VERSION}, {"-x", "-I%1$s/include"},
    {"-p", "%1$s"},         {"-l", "-locelot -L%1$s/lib -B%1$s/" LINKER_FOLDER},
    {"-i", "%1$s/include"}, {"-L", "%1$s/lib"},
    {"-b", "%1$s/bin"},
};

/* In flags it is escaped as pkg-config would, for the shell that make starts. */
static const char *spell_prefix(Arena *arena, bool is_flag) {
    const char *prefix = process_prefix(arena, 1);
    return text_escape(arena, prefix, is_flag ? " \t!\"#$&'()*;<>?[\\]`{|}" : "", '\\');
}

static int run(Arena *arena, Diag *diag, const CommandLine *line) {
    if (!line->options.count || line->operands.count)
        return usage_error(diag, "expected options, such as -l");
    if (option_value(line, "-l") && !check_loadable_prefix(diag, process_prefix(arena, 1)))
        return EXIT_BAD_INPUT;
    StringVec texts = {0};
    for (size_t i = 0; i < COUNT_OF(answers); i++)
        if (option_value(line, answers[i].option))
            strings_printf(arena, &texts, answers[i].text, spell_prefix(arena, answers[i].text[0] == '-'));
    puts(text_join(arena, &texts, " "));
    return EXIT_DONE;
}

static const Command tool = {
    .name = "OcelotConfig",
    .synopsis = "OPTIONS",
    .summary = "Prints flags and folders on one line, for Makefiles written for GPU Ocelot.",
    .examples = "g++ main.o kernel.o -o main $(OcelotConfig -l)\n",
    .options = options,
    .run = run,
};

int main(int argc, char **argv) {
    return tool_main(&tool, argc, argv);
}
