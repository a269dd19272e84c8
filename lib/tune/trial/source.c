#include "tune/trial/source.h"

#include "common/fatbin/select.h"
#include "common/jit/request.h"
#include "common/system/process.h"

#include <libgen.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { OLDEST_SM = 75, USUAL_SM = 80, MAX_MESSAGE = 300 };

/* nvcc's flags, without their dashes and with "=" before a value. */
static const struct {
    const char *patterns;
    bool is_for_nvcc;
    const char *clang; /* NULL if it has no use for it; empty if it spells it the same. */
} known_flags[] = {
    {"std=c++[0-9][0-9]", true, ""},
    {"use_fast_math", true, "-ffast-math"},
    {"fmad=false", true, "-ffp-contract=off"},
    {"ftz=true", true, "-fgpu-flush-denormals-to-zero"},
    {"fmad=true ftz=false prec-div=true prec-div=false prec-sqrt=true prec-sqrt=false restrict lineinfo "
     "generate-line-info G device-debug extra-device-vectorization expt-relaxed-constexpr expt-extended-lambda "
     "extended-lambda",
     true, NULL},
    /* For the host, for NVIDIA's assembler, or for NVRTC. */
    {"O O[0-3] optimize=* g w disable-warnings W* m64 arch=* gpu-architecture=* code=* gpu-code=* gencode=* "
     "generate-code=* maxrregcount=* Xptxas=* ptxas-options=* diag-suppress=* default-device "
     "device-as-default-execution-space",
     false, NULL},
};

#define FLAGS_WITH_VALUES                                                                                              \
    "D U I define-macro undefine-macro include-path std fmad ftz prec-div prec-sqrt optimize arch gpu-architecture "   \
    "code gpu-code gencode generate-code maxrregcount Xptxas ptxas-options diag-suppress"

bool toolchain_find(Arena *arena, Diag *diag, const char *compiler, Toolchain *toolchain) {
    const char *found = compiler && strchr(compiler, '/') ? compiler : process_find(arena, compiler ?: "nvcc");
    if (compiler ? strcmp(compiler, "clang") == 0 : !found)
        found = llvm_tool(arena, "clang");
    if (!found || access(found, X_OK) != 0)
        return diag_failure(diag, "cannot find %s to compile CUDA with", compiler ?: "nvcc or clang");
    toolchain->compiler = found;
    toolchain->is_nvcc = strstr(strrchr(found, '/'), "nvcc");
    return true;
}

const char *source_open(Arena *arena, KernelSource *source, const char *path) {
    char absolute[PATH_MAX];
    Bytes text;
    if (!realpath(path, absolute) || !file_try_read(arena, absolute, &text))
        return arena_printf(arena, "cannot read '%s': %m", path);
    source->path = arena_strdup(arena, absolute);
    return strpbrk(absolute, "\"\n") ? arena_printf(arena, "'%s' cannot be named in an #include", absolute) : NULL;
}

static const char *add_macro(Arena *arena, KernelSource *source, bool defines, const char *text) {
    size_t length = strcspn(text, "=");
    if (!is_identifier(arena_copy(arena, text, strcspn(text, "=("))))
        return arena_printf(arena, "'%s' is not a macro", text);
    vec_push(arena, &source->macros,
             defines ? arena_printf(arena, "#define %.*s %s", (int)length, text, text[length] ? text + length + 1 : "1")
                     : arena_printf(arena, "#undef %s", text));
    return NULL;
}

/* As with a compiler, a folder that is not there is no error. */
static const char *add_folder(Arena *arena, KernelSource *source, const char *folder, const char *base) {
    const char *places[] = {*folder == '/' ? NULL : arena_printf(arena, "%s/%s", base, folder), folder};
    char absolute[PATH_MAX];
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        if (!places[i] || !realpath(places[i], absolute))
            continue;
        if (strpbrk(absolute, "\"'`$\\,\n"))
            return arena_printf(arena, "the name of the folder '%s' would mean something to nvcc's shell", absolute);
        vec_push(arena, &source->folders, arena_strdup(arena, absolute));
    }
    return NULL;
}

static const char *add_flag(Arena *arena, KernelSource *source, const char *flag, const char *base) {
    const char *value = flag + strcspn(flag, "=") + 1;
    if (text_matches(flag, "D=* U=* define-macro=* undefine-macro=*"))
        return add_macro(arena, source, *flag == 'D' || *flag == 'd', value);
    if (text_matches(flag, "I=* include-path=*"))
        return add_folder(arena, source, value, base);
    for (size_t i = 0; i < COUNT_OF(known_flags); i++) {
        if (!text_matches(flag, known_flags[i].patterns))
            continue;
        const char *spelled = arena_printf(arena, "-%s", flag);
        if (known_flags[i].is_for_nvcc)
            vec_push(arena, &source->nvcc_flags,
                     text_matches(flag, "*-*-* device-* extended-*") ? arena_printf(arena, "-%s", spelled) : spelled);
        if (known_flags[i].clang)
            vec_push(arena, &source->clang_flags, *known_flags[i].clang ? known_flags[i].clang : spelled);
        return NULL;
    }
    return arena_printf(arena, "'-%s' is not among the compiler options that are allowed", flag);
}

const char *source_add_flags(Arena *arena, KernelSource *source, const StringVec *flags, const char *base) {
    const char *problem = NULL;
    for (size_t i = 0; !problem && i < flags->count; i++) {
        const char *word = flags->items[i], *flag = word + strspn(word, "-");
        if (flag == word)
            return arena_printf(arena, "'%s' is not an option", word);
        if (text_matches(flag, FLAGS_WITH_VALUES) && i + 1 < flags->count)
            flag = arena_printf(arena, "%s=%s", flag, flags->items[++i]);
        else if (text_matches(word, "-[DUI][!=]*"))
            flag = arena_printf(arena, "%c=%s", *flag, flag + 1);
        problem = add_flag(arena, source, flag, base);
    }
    return problem;
}

static void digest_file(Arena *arena, const KernelSource *source, const char *path, StringMap *seen, Digest *digest,
                        StringVec *files) {
    char absolute[PATH_MAX];
    Bytes text;
    if (!realpath(path, absolute) || string_map_get(seen, absolute) || !file_try_read(arena, absolute, &text))
        return;
    vec_push(arena, files, arena_strdup(arena, absolute));
    string_map_put(arena, seen, files->items[files->count - 1], seen);
    digest_add(digest, text);
    const char *own_folder = dirname(absolute);
    for (const char *at = text.data; (at = strstr(at, "include"));) {
        at += strlen("include");
        at += strspn(at, " \t");
        if (*at != '"' && *at != '<')
            continue;
        const char *name = arena_copy(arena, at + 1, strcspn(at + 1, "\">\n"));
        digest_file(arena, source, arena_printf(arena, "%s/%s", own_folder, name), seen, digest, files);
        vec_each(folder, &source->folders)
            digest_file(arena, source, arena_printf(arena, "%s/%s", *folder, name), seen, digest, files);
    }
}

void source_digest(Arena *arena, const KernelSource *source, Digest *digest, StringVec *files) {
    digest_add_text(digest, text_join(arena, &source->macros, "\n"));
    digest_add_text(digest, text_join(arena, &source->nvcc_flags, " "));
    digest_file(arena, source, source->path, &(StringMap){0}, digest, files);
}

/* The macros come after CUDA's own headers, whose names they would otherwise replace. */
static Bytes write_unit(Arena *arena, const KernelSource *source, const Space *space, const uint32_t *point,
                        const char *more_macros) {
    StringVec lines = STRINGS("namespace ocelot_parameters {}\nusing namespace ocelot_parameters;");
    strings_append(arena, &lines, &source->macros);
    vec_push(arena, &lines, more_macros);
    for (size_t i = 0; i < space->parameters.count; i++) {
        const char *name = space->names.items[i], *value = value_text(arena, point_value(space, point, i));
        strings_printf(arena, &lines, "#undef %s", name);
        /* Unlike NVRTC, nvcc does not expand macros in `#pragma unroll`. In a namespace the name clashes with none. */
        if (point_value(space, point, i).kind == VALUE_INT)
            strings_printf(arena, &lines, "namespace ocelot_parameters { enum { %s = %s }; }", name, value);
        strings_printf(arena, &lines, "#define %s %s", name, value);
    }
    strings_printf(arena, &lines, "#include \"%s\"\n", source->path);
    if (source->instance)
        strings_printf(arena, &lines, "void *ocelot_instance() { return (void *)%s; }\n", source->instance);
    return text_bytes(text_join(arena, &lines, "\n"));
}

static StringVec compile_command(Arena *arena, const Toolchain *toolchain, const KernelSource *source) {
    unsigned sm = target_sm(toolchain->target) ?: USUAL_SM;
    StringVec command = {0};
    vec_push(arena, &command, toolchain->compiler);
    if (toolchain->is_nvcc)
        strings_push(arena, &command, "-ptx", "-w",
                     arena_printf(arena, "-arch=compute_%u", sm < OLDEST_SM ? OLDEST_SM : sm));
    else
        strings_push(arena, &command, "-x", "cuda", "-S", "-O2", "-w", "--cuda-device-only", "--cuda-feature=+ptx80",
                     arena_printf(arena, "--cuda-gpu-arch=sm_%u", sm < USUAL_SM ? sm : USUAL_SM), "-nocudainc",
                     "-nocudalib", "-include",
                     arena_printf(arena, "%s/include/ocelot/clang_cuda.h", toolchain->prefix));
    strings_append(arena, &command, toolchain->is_nvcc ? &source->nvcc_flags : &source->clang_flags);
    vec_each(folder, &source->folders)
        strings_push(arena, &command, "-I", *folder);
    return command;
}

static const char *first_error(Arena *arena, const char *log) {
    StringVec lines = text_split(arena, log, "\n");
    vec_each(line, &lines)
        if (strstr(*line, "error"))
            return arena_printf(arena, "%.*s", MAX_MESSAGE, *line);
    return lines.count ? arena_printf(arena, "%.*s", MAX_MESSAGE, lines.items[0]) : "the compiler failed in silence";
}

static const char *make_ptx(Arena *arena, Scratch *scratch, const StringVec *compiler, Bytes unit, Bytes *ptx) {
    Diag silent = {0};
    const char *input = scratch_write(arena, &silent, scratch, "unit.cu", unit);
    if (!input)
        return "cannot write a temporary file";
    const char *output = scratch_path(arena, &silent, scratch, "unit.ptx");
    StringVec command = {0};
    /* The compiler's own temporary files need the plain name too. */
    if (scratch->descriptor)
        strings_push(arena, &command, "env", arena_printf(arena, "TMPDIR=%s", scratch->folder));
    strings_append(arena, &command, compiler);
    strings_push(arena, &command, input, "-o", output);
    Bytes log;
    bool is_made = process_run(arena, &silent, NULL, &command, &log) == 0 && file_try_read(arena, output, ptx);
    return is_made ? NULL : first_error(arena, log.data);
}

const char *source_compile(Arena *arena, const Toolchain *toolchain, const KernelSource *source, const Space *space,
                           const uint32_t *point, const char *more_macros, Bytes *library) {
    Scratch scratch = {0};
    Source ptx = {.name = "<tuned PTX>"};
    StringVec compiler = compile_command(arena, toolchain, source);
    const char *problem =
        make_ptx(arena, &scratch, &compiler, write_unit(arena, source, space, point, more_macros), &ptx.text);
    scratch_remove(&scratch);
    if (problem)
        return problem;
    JitAnswer answer =
        jit_ask(arena, toolchain->prefix, &(JitRequest){toolchain->target, {.opt_level = 3}, .inputs = &ptx, 1});
    *library = answer.library;
    return answer.outcome == JIT_DONE ? NULL : first_error(arena, answer.log);
}
