/* Lanes meet wherever they may have parted or joined, and at each instruction that does more than compute. Those that
 * have met all execute it before any other lanes meet, so one record of the current turn is enough. */
#include "tools/profile/counts.h"

#include "tools/lockstep.h"
#include "tools/profile/requests.h"
#include "tools/session.h"

#include <string.h>

enum { CONTEXT_LINES = 3 };

typedef struct Site {
    uint64_t counts[COUNTERS];
    bool is_meeting, is_branch, is_table_branch, has_sent_source;
} Site;

typedef struct FunctionCounts {
    const TracedFunction *function;
    CallPath *call; /* The nearest in the user's source, or NULL. */
    Site *sites;    /* For each statement. */
} FunctionCounts;

struct KernelCounts {
    Vec(FunctionCounts) functions;
    Map sites;             /* For each function, a map from its call, or else itself, to its sites. */
    FunctionCounts recent; /* Saves looking there. */
};

/* One instruction of one warp. */
static struct {
    const TracedInstruction *instruction; /* NULL between turns. */
    Site *site;                           /* The first lane's. */
    const TracedThread *warp;
    uint32_t lanes, enabled;
    const TracedInstruction *target; /* Where the last lane has gone from a table branch. */
    bool has_split;
    Request requests[OCELOT_SPACE_SHARED + 1][ACCESS_KINDS];
} turn;

static Arena arena;

KernelCounts *new_counts(void) {
    return arena_new(&arena, KernelCounts);
}

static Site *new_sites(const PtxFunction *function) {
    Site *sites = arena_array(&arena, Site, function->body.count), *site = sites;
    bool may_have_changed = true;
    vec_each(statement, &function->body) {
        site->is_meeting = may_have_changed || statement->label || statement->mnemonic->form->kind != PTX_FORM_PURE;
        site->is_table_branch = has_opcode(statement, "brx.idx");
        site->is_branch = site->is_table_branch || (statement->guard && has_opcode(statement, "bra"));
        may_have_changed = statement->label || is_jump(statement) || has_opcode(statement, "call");
        site++;
    }
    return sites;
}

static Site *find_sites(KernelCounts *kernel, const TracedFunction *function, CallPath *call) {
    Map *by_call = map_get(&kernel->sites, function);
    if (!by_call)
        map_put(&arena, &kernel->sites, function, by_call = arena_new(&arena, Map));
    const void *key = (const void *)call ?: function;
    Site *sites = map_get(by_call, key);
    if (!sites) {
        map_put(&arena, by_call, key, sites = new_sites(function->ptx));
        vec_push(&arena, &kernel->functions, (FunctionCounts){function, call, sites});
    }
    return sites;
}

static Site *site_of(KernelCounts *kernel, const TracedThread *thread) {
    const TracedInstruction *instruction = top_frame(thread)->at;
    CallPath *call = top_frame(thread)->call;
    call = call && !call->own->instruction->is_in_toolkit ? call->own : NULL;
    const TracedFunction *function = instruction->function;
    if (kernel->recent.function != function || kernel->recent.call != call)
        kernel->recent = (FunctionCounts){function, call, find_sites(kernel, function, call)};
    return &kernel->recent.sites[instruction - function->instructions];
}

static void end_turn(void) {
    if (!turn.instruction)
        return;
    uint64_t *counts = turn.site->counts;
    if (turn.site->is_branch) {
        counts[COUNT_BRANCHES]++;
        counts[COUNT_DIVERGENT_BRANCHES] += turn.has_split || (turn.enabled && turn.enabled != turn.lanes);
    }
    for (OcelotAccessKind kind = 0; kind <= OCELOT_ACCESS_ATOMIC; kind++) {
        Request *global = &turn.requests[OCELOT_SPACE_GLOBAL][kind],
                *shared = &turn.requests[OCELOT_SPACE_SHARED][kind];
        if (global->lanes)
            count_global_request(global, counts);
        if (shared->lanes)
            count_shared_request(shared, kind, counts);
        global->lanes = shared->lanes = 0;
    }
    turn.instruction = NULL;
}

static void meet(TracedThread *thread, Site *site) {
    const TracedInstruction *instruction = top_frame(thread)->at;
    if (turn.instruction && turn.site->is_table_branch && turn.warp == first_lane(thread) &&
        turn.lanes >> lane_of(thread) & 1) {
        turn.has_split |= turn.target && turn.target != instruction;
        turn.target = instruction;
    }
    thread->company = gather_lanes(thread);
    if (!leads(thread, thread->company))
        return;
    end_turn();
    turn.instruction = instruction;
    turn.site = site;
    turn.warp = first_lane(thread);
    turn.lanes = thread->company;
    turn.enabled = turn.has_split = 0;
    turn.target = NULL;
}

static void count_instruction(void *data, const OcelotTraceThread *info, const OcelotTraceInstruction *instruction,
                              int is_enabled) {
    (void)data;
    TracedThread *thread = (TracedThread *)info;
    KernelCounts *kernel = thread->block->launch->profile;
    if (!kernel)
        return;
    Site *site = site_of(kernel, thread);
    if (site->is_meeting)
        meet(thread, site);
    if ((const TracedInstruction *)instruction == turn.instruction && is_enabled)
        turn.enabled |= 1U << lane_of(thread);
    site->counts[COUNT_THREAD_INSTRUCTIONS]++;
    site->counts[COUNT_WARP_INSTRUCTIONS] += leads(thread, thread->company);
    site->counts[COUNT_GUARDED_OFF] += !is_enabled;
}

static void count_access(void *data, const OcelotTraceThread *info, const OcelotTraceAccess *access) {
    (void)data;
    const TracedThread *thread = (const TracedThread *)info;
    KernelCounts *kernel = thread->block->launch->profile;
    if (!kernel)
        return;
    Site *site = site_of(kernel, thread);
    site->counts[COUNT_BYTES + access->space * ACCESS_KINDS + access->kind] += access->bytes;
    if (access->space > OCELOT_SPACE_SHARED || top_frame(thread)->at != turn.instruction)
        return;
    Request *request = &turn.requests[access->space][access->kind];
    request->lanes |= 1U << lane_of(thread);
    request->ranges[lane_of(thread)] = (Range){(uintptr_t)access->address, access->bytes};
}

void start_counting(void) {
    need_probes(PROBES_INSTRUCTIONS);
    add_listener((Listener){.plugin = {.instruction = count_instruction, .memory = count_access}});
}

/* `source` maps each file's name to its lines, by their numbers. */
static void add_source(json_t *source, const SourceLine *line, const char *file) {
    if (!json_object_get(source, file))
        json_object_set_new(source, file, json_object());
    json_t *lines = json_object_get(source, file);
    uint32_t first = line->number > CONTEXT_LINES ? line->number - CONTEXT_LINES : 1;
    for (uint32_t i = first; i - 1 < (uint64_t)line->number + CONTEXT_LINES; i++) {
        char number[sizeof "4294967295"];
        snprintf(number, sizeof number, "%u", i);
        Bytes text = line_near(line, i);
        if (text.data && !json_object_get(lines, number))
            json_object_set_new(lines, number, json_bytes(text));
    }
}

/* `source` is NULL if it has been sent. */
static json_t *describe_line(const SourceLine *line, json_t *source) {
    json_t *row = json_pack("{so sI}", "file", json_text(line->file), "line", (json_int_t)line->number);
    if (source)
        add_source(source, line, json_text_at(row, "file"));
    return row;
}

static json_t *take_site(const FunctionCounts *entry, size_t statement, json_t *source) {
    Site *site = &entry->sites[statement];
    TracedInstruction *instruction = &entry->function->instructions[statement];
    const SourceLineVec *lines = call_path_lines(extend_call_path(entry->call, instruction));
    source = site->has_sent_source ? NULL : source;
    site->has_sent_source = true;
    json_t *row = describe_line(lines->items, source), *calls = json_array();
    for (size_t i = 1; i < lines->count; i++)
        json_array_append_new(calls, describe_line(&lines->items[i], source));
    json_object_set_new(row, "calls", calls);
    json_object_set_new(row, "mnemonic", json_text(instruction->info.mnemonic));
    for (unsigned i = 0; i < COUNTERS; i++)
        if (site->counts[i])
            json_object_set_new(row, counter_name(i), json_integer((json_int_t)site->counts[i]));
    memset(site->counts, 0, sizeof site->counts);
    return row;
}

size_t take_counts(KernelCounts *counts, json_t *object) {
    static const uint64_t zeros[COUNTERS];
    end_turn();
    json_t *rows = json_array(), *source = json_object();
    vec_each(entry, &counts->functions)
        for (size_t i = 0; i < entry->function->ptx->body.count; i++)
            if (memcmp(entry->sites[i].counts, zeros, sizeof zeros) != 0)
                json_array_append_new(rows, take_site(entry, i, source));
    json_object_set_new(object, "sites", rows);
    json_object_set_new(object, "source", source);
    return json_array_size(rows);
}
