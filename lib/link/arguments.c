#include "link/arguments.h"

#include "common/support/text.h"
#include "common/system/file.h"
#include "driver/options.h"

#include <string.h>

/* A value follows an equals sign, or is the next word. */
static const struct {
    Role role;
    bool has_value;
    const char *names;
} options[] = {
    {ROLE_OCELOT, true, "--targets --tuning --cuda-version"},
    {ROLE_OCELOT, false, "--remarks --strict"},
    {ROLE_OUTPUT, true, "-o --output --output-file"},
    {ROLE_ARCHITECTURE, true, "-arch --gpu-architecture -code --gpu-code -gencode --generate-code"},
    {ROLE_HOST_COMPILER, true, "-ccbin --compiler-bindir"},
    {ROLE_COMPILER_OPTIONS, true, "-Xcompiler --compiler-options"},
    {ROLE_LINKER_OPTIONS, true, "-Xlinker --linker-options"},
    {ROLE_DEVICE_DEBUG, false, "-G --device-debug -lineinfo --generate-line-info"},
    {ROLE_DEBUG, false, "-g -g[123] -ggdb* -gdwarf* --debug"},
    {ROLE_DEVICE_LTO, false, "-dlto --dlink-time-opt -lto --lto -gen-opt-lto --gen-opt-lto"},
    {ROLE_DEVICE, true,
     "-rdc --relocatable-device-code -cudart --cudart -cudadevrt --cudadevrt -Xptxas --ptxas-options -Xnvlink "
     "--nvlink-options -Xfatbin -Xcudafe -maxrregcount --maxrregcount -ftz --ftz -prec-* --prec-* -fmad --fmad "
     "-default-stream --default-stream -compress-mode --compress-mode --threads -diag-* --diag-* --machine"},
    {ROLE_DEVICE, false,
     "-use_fast_math --use_fast_math -expt-* --expt-* -extended-lambda "
     "--extended-lambda -forward-unknown-* --forward-unknown-* -Wno-deprecated-gpu-targets "
     "--Wno-deprecated-gpu-targets -allow-unsupported-compiler --allow-unsupported-compiler -link --link -nodlink "
     "--no-device-link -res-usage --resource-usage -restrict --restrict --m64 --cuda-gpu-arch=* --offload-arch=* "
     "--cuda-path=* --cuda-include-ptx=*"},
    {ROLE_MACHINE_CODE, false, "-cubin --cubin"},
    {ROLE_NO_LINK, false,
     "-c --compile -dc --device-c -dw --device-w -dlink --device-link -lib --lib -ptx --ptx -fatbin --fatbin -cuda "
     "--cuda -optix-ir --optix-ir -ltoir --ltoir -E --preprocess -M -MM --generate-dependencies "
     "--generate-nonsystem-dependencies"},
    {ROLE_OTHER, true, "--library --library-path --include-path --define-macro --optimize -std --std -m"},
    {ROLE_OTHER, true, "--pre-include -optf --options-file --dependency-output --dependency-target-name"},
    {ROLE_OTHER, true, "-[BDILTUeuxz] -include -isystem -MF -MT --param -Xclang -Xassembler -Xpreprocessor"},
};

/* Leaves `value` NULL if it is in the next word. Returns whether there must be one. */
static bool classify(Arena *arena, const char *word, Argument *argument) {
    const char *equals = strchr(word, '=');
    const char *name = equals ? arena_copy(arena, word, (size_t)(equals - word)) : word;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        if (text_matches(options[i].has_value ? name : word, options[i].names)) {
            *argument = (Argument){.role = options[i].role, .name = name, .value = equals ? equals + 1 : NULL};
            return options[i].has_value;
        }
    }
    bool is_input = word[0] != '-' || text_matches(word, "- -l* -Wl,*");
    *argument = (Argument){.role = is_input ? ROLE_INPUT : ROLE_OTHER, .name = word};
    return strcmp(word, "-l") == 0;
}

bool read_arguments(Arena *arena, Diag *diag, const StringVec *words, ArgumentVec *arguments) {
    for (size_t i = 0; i < words->count; i++) {
        Argument argument;
        bool has_value = classify(arena, words->items[i], &argument);
        vec_push(arena, &argument.words, words->items[i]);
        if (has_value && !argument.value) {
            if (++i == words->count)
                return diag_failure(diag, "option '%s' needs a value", argument.name);
            argument.value = words->items[i];
            vec_push(arena, &argument.words, argument.value);
        }
        if (strcmp(argument.name, "--targets") == 0 && !parse_targets(arena, diag, argument.value, &(StringVec){0}))
            return false;
        vec_push(arena, arguments, argument);
    }
    return true;
}

void check_output(Arena *arena, Diag *diag, const char *output, const ArgumentVec *arguments, const StringVec *files) {
    StringVec inputs = {0};
    strings_append(arena, &inputs, files);
    vec_each(argument, arguments) {
        if (argument->role == ROLE_INPUT && argument->name[0] != '-')
            vec_push(arena, &inputs, argument->name);
        else if (text_matches(argument->name, "--tuning -include --pre-include -optf --options-file"))
            vec_push(arena, &inputs, argument->value);
    }
    file_check_outputs(diag, &STRINGS(output), &inputs);
}

const char *linker_word(Arena *arena, const Argument *argument) {
    return argument->role != ROLE_OCELOT ? "--device-debug" : text_join(arena, &argument->words, "=");
}
