#include "link/inputs/survey.h"

#include "common/fatbin/container.h"
#include "common/fatbin/libraries.h"
#include "common/fatbin/nvidia.h"
#include "common/fatbin/select.h"
#include "common/support/text.h"
#include "common/system/process.h"
#include "driver/driver.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What clang's -fgpu-rdc leaves for a linker of clang's own. */
#define CLANG_OFFLOAD_SECTION "llvm_offload_entries"
/* nvcc's name for an object's fatbin. clang's has none. */
#define NVCC_FATBIN_SYMBOL "fatbinData"
/* Marks an object that holds only gcc's own IR. lld would take it for an empty one. */
#define GCC_LTO_SYMBOL "__gnu_lto_slim"

static const ObjectFilter wanted = {
    NVIDIA_WRAPPER_SECTION " " FATBIN_SECTION " " RELOCATABLE_SECTION " " CONTAINER_SECTION,
    REGISTER_PREFIX "* " WRAPPER_PREFIX "* " EXPORTED_MODULE_PREFIX "* " GCC_LTO_SYMBOL " " NVCC_FATBIN_SYMBOL,
};

/* An input section, as the link map lists it. */
typedef struct Piece {
    const char *file;
    uint64_t address, size;
} Piece;

typedef Vec(Piece) PieceVec;

/* The map's lines read "ADDRESS LOAD-ADDRESS SIZE ALIGNMENT FILE:(SECTION)". `end` is where the file's name ends. */
static bool read_piece(Arena *arena, const char *line, const char *end, Piece *piece) {
    uint64_t numbers[4];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        char *rest;
        numbers[i] = strtoull(line, &rest, 16);
        if (rest == line || *rest != ' ' || rest >= end)
            return false;
        line = rest;
    }
    line += strspn(line, " ");
    *piece = (Piece){arena_copy(arena, line, (size_t)(end - line)), numbers[0], numbers[2]};
    return true;
}

/* A name may hold newlines, so its line may start before the last of them. */
static PieceVec find_pieces(Arena *arena, Bytes map, const char *section) {
    const char *ending = arena_printf(arena, ":(%s)\n", section);
    PieceVec pieces = {0};
    for (const char *end = map.data; (end = strstr(end, ending)); end++) {
        Piece piece;
        const char *line = end;
        do
            line = memrchr(map.data, '\n', (size_t)(line - map.data));
        while (line && !read_piece(arena, line, end, &piece));
        if (line)
            vec_push(arena, &pieces, piece);
    }
    return pieces;
}

/* The bytes from an address to the end of the section, or none. */
static Bytes bytes_at(const Section *section, uint64_t address) {
    if (!section || address < section->address || address - section->address >= section->bytes.size)
        return (Bytes){0};
    size_t offset = address - section->address;
    return (Bytes){section->bytes.data + offset, section->bytes.size - offset};
}

/* clang ends bare PTX text with nothing, so it is cut off where the next file's data starts. */
static Bytes up_to_next_data(const Section *wrappers, uint64_t address, Bytes bytes) {
    const NvidiaWrapper *all = (const NvidiaWrapper *)wrappers->bytes.data;
    for (size_t i = 0; i < wrappers->bytes.size / sizeof *all; i++) {
        uint64_t other = (uintptr_t)all[i].data;
        if (other > address && other - address < bytes.size)
            bytes.size = other - address;
    }
    return bytes;
}

static void report_no_ptx(Diag *diag, const char *file) {
    diag_error(diag, NO_LOC, "'%s' holds no PTX, only machine code for NVIDIA's GPUs", file);
    diag_note(diag, NO_LOC, "with nvcc, add -gencode arch=compute_80,code=compute_80, or compile with ocelot-nvcc");
    diag_note(diag, NO_LOC, "with clang, add --cuda-include-ptx=all");
}

/* When nvcc compiles and links in one step, app.cu becomes a file such as /tmp/tmpxft_00004960_00000000-8_app.o. */
static const char *lasting_name(const char *file) {
    int length = 0;
    sscanf(basename(file), "tmpxft_%*x_%*x-%*u_%n", &length);
    return length ? basename(file) + length : file;
}

static void need_capability(Survey *survey, unsigned sm) {
    survey->capability = sm > survey->capability ? sm : survey->capability;
}

void choose_other_ptx(Arena *arena, Diag *diag, Unit *unit, unsigned old_capability, unsigned capability) {
    if (nvidia_same_ptx(unit->fatbin, old_capability, capability))
        return;
    Bytes ptx;
    const char *error = nvidia_fatbin_ptx(arena, unit->fatbin, capability, &ptx);
    if (error)
        diag_error(diag, NO_LOC, "cannot read '%s': %s", unit->source.name, error);
    else
        unit->source.text = (Bytes){arena_copy(arena, ptx.data, ptx.size), ptx.size};
    unit->ptx = NULL;
}

static CudaFile describe_file(Arena *arena, const Object *program, const char *name, uint64_t fatbin, Bytes ptx) {
    const char *version = memmem(ptx.data, ptx.size, ".version", strlen(".version"));
    const char *number =
        version ? arena_copy(arena, version, min_size(32, (size_t)(ptx.data + ptx.size - version))) : NULL;
    CudaFile file = {name, number ? (unsigned)strtoul(number + strlen(".version"), NULL, 10) : 0, false};
    vec_each(symbol, &program->symbols)
        file.is_from_nvcc |= symbol->address == fatbin && strcmp(symbol->name, NVCC_FATBIN_SYMBOL) == 0;
    return file;
}

static void add_unit(Arena *arena, Diag *diag, Survey *survey, const char *path, uint64_t address) {
    const Object *program = &survey->program;
    const char *file = lasting_name(path);
    Bytes relocatable = bytes_at(object_section(program, RELOCATABLE_SECTION), address);
    Bytes data = relocatable.data ? relocatable : bytes_at(object_section(program, FATBIN_SECTION), address);
    Bytes own = up_to_next_data(object_section(program, NVIDIA_WRAPPER_SECTION), address, data), ptx = {0};
    const char *error = data.data ? nvidia_fatbin_ptx(arena, own, NVIDIA_PREFERRED_SM, &ptx)
                                  : "its device code is in an unknown section";
    if (error)
        diag_error(diag, NO_LOC, "cannot read '%s': %s", file, error);
    else if (!ptx.data)
        report_no_ptx(diag, file);
    else if (nvidia_declares_anything(own))
        vec_push(arena, relocatable.data ? &survey->relocatable : &survey->whole,
                 (Unit){.source = {file, {arena_copy(arena, ptx.data, ptx.size), ptx.size}},
                        .origin = nvidia_fatbin_key(data.data),
                        .fatbin = own});
    if (ptx.data)
        need_capability(survey, nvidia_fatbin_sm(own));
    if (ptx.data && nvidia_is_fatbin(own.data))
        vec_push(arena, &survey->cuda_files, describe_file(arena, program, path, address, ptx));
}

static void add_units(Arena *arena, Diag *diag, Survey *survey, const Piece *piece) {
    if (identify_library(arena, piece->file).kind != LIBRARY_OTHER)
        return;
    Bytes bytes = bytes_at(object_section(&survey->program, NVIDIA_WRAPPER_SECTION), piece->address);
    NvidiaWrapper wrapper;
    for (size_t end = sizeof wrapper; end <= piece->size && end <= bytes.size; end += sizeof wrapper) {
        memcpy(&wrapper, bytes.data + end - sizeof wrapper, sizeof wrapper);
        if (wrapper.magic != NVIDIA_WRAPPER_MAGIC || wrapper.version > NVIDIA_WRAPPER_DEVICE_LINKED)
            diag_error(diag, NO_LOC, "cannot read '%s': its fatbin has an unknown kind of wrapper", piece->file);
        else if (wrapper.version != NVIDIA_WRAPPER_DEVICE_LINKED)
            add_unit(arena, diag, survey, piece->file, (uintptr_t)wrapper.data);
    }
}

/* A module that the runtime would refuse is better refused now. */
static void check_containers(Arena *arena, Diag *diag, Survey *survey, const Piece *piece) {
    Bytes rest = bytes_at(object_section(&survey->program, CONTAINER_SECTION), piece->address);
    for (rest.size = piece->size < rest.size ? piece->size : rest.size; rest.size;) {
        Container container;
        const char *error = container_read(arena, container_take(&rest), &container);
        need_capability(survey, select_needed_sm(&container));
        if (error)
            diag_error(diag, NO_LOC, "cannot read '%s': %s", piece->file, error);
    }
}

static void read_map(Arena *arena, Diag *diag, Survey *survey, Bytes map) {
    PieceVec wrappers = find_pieces(arena, map, NVIDIA_WRAPPER_SECTION);
    vec_each(piece, &wrappers)
        add_units(arena, diag, survey, piece);
    survey->references = strstr(map.data, "\nCross Reference Table\n") ?: "";
    PieceVec containers = find_pieces(arena, map, CONTAINER_SECTION);
    vec_each(piece, &containers)
        check_containers(arena, diag, survey, piece);
    PieceVec offloads = find_pieces(arena, map, CLANG_OFFLOAD_SECTION);
    vec_each(piece, &offloads)
        diag_error(diag, NO_LOC,
                   "'%s' holds no PTX; with clang's -fgpu-rdc, add --no-offload-new-driver "
                   "--cuda-include-ptx=all",
                   piece->file);
}

/* A symbol's first line names it and the file that defines it. Those that refer to it follow, indented. */
StringVec survey_callers(Arena *arena, const Survey *survey, const char *call) {
    const char *line = strstr(survey->references, arena_printf(arena, "\n%s ", call));
    StringVec callers = {0};
    if (!line || !text_ends_with(arena_copy(arena, line + 1, strcspn(line + 1, "\n")), "/libocelot.so"))
        return callers;
    while ((line = strchr(line + 1, '\n')) && line[1] == ' ') {
        const char *file = line + 1 + strspn(line + 1, " ");
        vec_push(arena, &callers, arena_copy(arena, file, strcspn(file, "\n")));
    }
    return callers;
}

/* After a heading, the lines read "MEMBERS<tab>EXTRACTED<tab>ARCHIVE". Any other line goes on with the last name. */
static StringVec read_archive_list(Arena *arena, Bytes list) {
    StringVec lines = text_split(arena, list.data, "\n"), all = {0}, archives = {0};
    for (size_t i = 1; i < lines.count; i++) {
        const char *line = lines.items[i];
        if (text_matches(line, "[0-9]*\t[0-9]*\t*"))
            vec_push(arena, &all, strchr(strchr(line, '\t') + 1, '\t') + 1);
        else if (all.count)
            all.items[all.count - 1] = arena_printf(arena, "%s\n%s", all.items[all.count - 1], line);
    }
    vec_each(archive, &all)
        if (!strings_contain(&archives, *archive))
            vec_push(arena, &archives, *archive);
    return archives;
}

static bool run_trial(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, const char *output) {
    StringVec trial = {0};
    strings_append(arena, &trial, command);
    strings_push(arena, &trial, "-o", output, arena_printf(arena, "--Map=%s.map", output),
                 arena_printf(arena, "--print-archive-stats=%s.archives", output), "--dependency-file=/dev/null",
                 "--unresolved-symbols=ignore-all", "--noinhibit-exec", "--no-fatal-warnings", "--no-gc-sections",
                 "--strip-debug", "--discard-locals", "--cref", "--build-id=none", "--apply-dynamic-relocs");
    Bytes messages;
    bool done = process_run(arena, diag, scratch, &trial, &messages) == 0;
    if (!done && diag->stream)
        fwrite(messages.data, 1, without_crash_dump(messages).size, diag->stream);
    if (!done && strstr(messages.data, strerror(ENOSPC)))
        diag_error(diag, NO_LOC, "cannot write to '%s': its disk is full; TMPDIR can name another",
                   scratch->janitor.folder);
    return done;
}

static bool survey_in(Arena *arena, Diag *diag, Scratch *scratch, const StringVec *command, Survey *survey) {
    const char *output = scratch_path(arena, diag, scratch, "trial");
    Bytes map, archives;
    if (!output || !run_trial(arena, diag, scratch, command, output) ||
        !file_read(arena, diag, arena_printf(arena, "%s.map", output), &map) ||
        !file_read(arena, diag, arena_printf(arena, "%s.archives", output), &archives))
        return false;
    ObjectVec objects = {0};
    const char *error = object_read(arena, output, wanted, &objects);
    if (error)
        return diag_failure(diag, "cannot read the linked program: %s", error);
    *survey = (Survey){
        .program = objects.items[0], .archives = read_archive_list(arena, archives), .capability = NVIDIA_PREFERRED_SM};
    read_map(arena, diag, survey, map);
    vec_each(unit, &survey->whole)
        choose_other_ptx(arena, diag, unit, NVIDIA_PREFERRED_SM, survey->capability);
    vec_each(unit, &survey->relocatable)
        choose_other_ptx(arena, diag, unit, NVIDIA_PREFERRED_SM, survey->capability);
    vec_each(symbol, &survey->program.symbols)
        if (strcmp(symbol->name, GCC_LTO_SYMBOL) == 0)
            diag_error(diag, NO_LOC, "an input is from gcc's -flto, which lld cannot read; add -ffat-lto-objects");
    return diag->errors == 0;
}

bool survey_link(Arena *arena, Diag *diag, const StringVec *command, Survey *survey) {
    Scratch scratch = {0};
    bool done = survey_in(arena, diag, &scratch, command, survey);
    scratch_remove(&scratch);
    return done;
}
