/* Follows undefined values through registers, calls, and local and shared memory, until they are used: stored to global
 * memory, printed, made an address or an operand of any other effect, or branched on.
 *
 * Only a thread that holds such a value is followed. Probes tell each choice that it makes, so at each event its way
 * since the last can be replayed from the PTX. */
#include "tools/check/values/undefined.h"

#include <string.h>

/* Above the bits of a symbol's address in a key lies the offset of a parameter's byte. */
enum { ADDRESS_BITS = 48 };

typedef enum Role {
    ROLE_UNKNOWN,
    ROLE_COMPUTE,
    ROLE_SELECT,
    ROLE_BRANCH,
    ROLE_RETURN,
    ROLE_EXIT,
    ROLE_LOAD, /* These two and the shuffle are done when their own events come. */
    ROLE_STORE,
    ROLE_SHUFFLE,
    ROLE_LOAD_PARAMETER,
    ROLE_STORE_PARAMETER,
    ROLE_CALL,
    ROLE_EFFECT,
} Role;

/* The latest call at some depth. What it leaves in its registers, the next one writes before it reads. */
typedef struct Activation {
    Map values; /* From registers and the bytes of parameters to their taints. */
    size_t next;
    /* It has branched on an undefined value, so all that these statements may write is undefined. */
    const Taint *branch;
    size_t from, to;
} Activation;

typedef struct ThreadTaints {
    const TracedThread *thread;
    bool is_followed;
    Vec(Activation) calls; /* At least as many as its frames, while it is followed. */
    const Taint *spilled;  /* The last that went to local memory since a label or a call. */
    const PtxStatement *spill;
} ThreadTaints;

typedef struct BlockTaints {
    Map memory; /* From the address of each byte, in shared and local memory. */
    ThreadTaints threads[];
} BlockTaints;

/* One activation of one thread. */
typedef struct Walk {
    Arena *arena;
    ThreadTaints *own;
    const Frame *frame;
    Activation *call;
} Walk;

static bool names_parameter(const PtxOperand *operand) {
    return operand->symbol && operand->symbol->kind == PTX_SYMBOL_VARIABLE && operand->symbol->space == PTX_PARAM;
}

static Role find_role(const PtxStatement *statement) {
    static const char *const opcodes[] = {
        [ROLE_SELECT] = "selp|slct", [ROLE_BRANCH] = "bra|brx.idx", [ROLE_RETURN] = "ret",   [ROLE_EXIT] = "exit|trap",
        [ROLE_LOAD] = "ld|ldu",      [ROLE_STORE] = "st",           [ROLE_SHUFFLE] = "shfl", [ROLE_CALL] = "call"};
    for (Role role = 0; role < COUNT_OF(opcodes); role++) {
        if (!opcodes[role] || !has_opcode(statement, opcodes[role]))
            continue;
        if (role == ROLE_LOAD && names_parameter(statement->operands.items[1]))
            return ROLE_LOAD_PARAMETER;
        return role == ROLE_STORE && names_parameter(statement->operands.items[0]) ? ROLE_STORE_PARAMETER : role;
    }
    return statement->mnemonic->form->kind == PTX_FORM_PURE ? ROLE_COMPUTE : ROLE_EFFECT;
}

static Role role_at(const Walk *walk, size_t index) {
    TracedInstruction *instruction = &walk->frame->instructions[index];
    return instruction->role ?: (instruction->role = find_role(instruction->statement));
}

static const PtxStatement *statement_at(const Walk *walk, size_t index) {
    return &walk->frame->function->ptx->body.items[index];
}

static size_t index_of(const Frame *frame) {
    return (size_t)(frame->at - frame->instructions);
}

/* Values */

static void put_bytes(Arena *arena, Map *map, uintptr_t key, uintptr_t step, size_t count, const Taint *taint) {
    for (size_t i = 0; i < count && (taint || map->table.count); i++)
        if (taint)
            map_put(arena, map, (const void *)(key + i * step), (void *)taint);
        else
            map_remove(map, (const void *)(key + i * step));
}

static const Taint *get_bytes(const Map *map, uintptr_t key, uintptr_t step, size_t count) {
    const Taint *taint = NULL;
    for (size_t i = 0; i < count && !taint && map->table.count; i++)
        taint = map_get(map, (const void *)(key + i * step));
    return taint;
}

/* A register has only one place. */
static const Taint *get_value(const Walk *walk, const PtxSymbol *symbol, size_t offset, size_t bytes) {
    if (symbol->kind == PTX_SYMBOL_REGISTER)
        return map_get(&walk->call->values, symbol);
    return get_bytes(&walk->call->values, (uintptr_t)symbol + (offset << ADDRESS_BITS), 1UL << ADDRESS_BITS, bytes);
}

static void put_value(const Walk *walk, const PtxSymbol *symbol, size_t offset, size_t bytes, const Taint *taint) {
    bool is_register = symbol->kind == PTX_SYMBOL_REGISTER;
    put_bytes(walk->arena, &walk->call->values, (uintptr_t)symbol + (is_register ? 0 : offset << ADDRESS_BITS),
              1UL << ADDRESS_BITS, is_register ? 1 : bytes, taint);
}

static const Taint *read_operand(const Walk *walk, const PtxOperand *operand) {
    const PtxSymbol *symbol = operand->symbol;
    const Taint *taint = symbol && symbol->kind == PTX_SYMBOL_REGISTER ? get_value(walk, symbol, 0, 0) : NULL;
    vec_each(item, &operand->items)
        taint = taint ?: read_operand(walk, *item);
    return taint;
}

static const Taint *read_operands(const Walk *walk, const PtxStatement *statement, size_t first) {
    const Taint *taint = NULL;
    for (size_t i = first; i < statement->operands.count && !taint; i++)
        taint = read_operand(walk, statement->operands.items[i]);
    return taint;
}

static void write_operand(const Walk *walk, const PtxOperand *operand, const Taint *taint) {
    if (operand->symbol)
        put_value(walk, operand->symbol, 0, operand->symbol->size, taint ?: walk->call->branch);
    vec_each(item, &operand->items)
        write_operand(walk, *item, taint);
}

/* Uses */

static void use(const Walk *walk, size_t index, const Taint *taint, const char *how) {
    const TracedThread *thread = walk->own->thread;
    Finding *finding =
        taint ? sight(&(Sighting){FINDING_UNINITIALIZED, "shuffle", taint->shuffle, .running = thread}) : NULL;
    if (!finding)
        return;
    Party user = party_of(thread);
    user.path = extend_call_path(walk->frame->call, &walk->frame->instructions[index]);
    add_note(finding, &user, "%s here", how);
    publish(finding, "the shuffle reads from lane %u, which %s, and the undefined value is used", taint->lane,
            taint->reason);
}

/* Branches */

static size_t index_of_label(const Walk *walk, const PtxSymbol *label) {
    const TracedFunction *function = walk->frame->function;
    return (size_t)((const PtxStatement *)map_get(&function->labels, label) - function->ptx->body.items);
}

static size_t target_of(const Walk *walk, const PtxStatement *branch, uint32_t entry) {
    PtxOperand *const *operands = branch->operands.items;
    if (branch->operands.count == 1)
        return index_of_label(walk, operands[0]->symbol);
    const PtxOperandVec *table = &operands[1]->symbol->targets;
    return index_of_label(walk, table->items[min_size(entry, table->count - 1)]->symbol);
}

/* Where the arms of a branch meet, if all that they do is to work out values, as those of `a < b ? b : a` do. Else 0.
 */
static size_t end_of_harmless_arms(const Walk *walk, size_t branch) {
    size_t end = branch + 1;
    for (size_t i = branch; i < end; i++) {
        const PtxStatement *statement = statement_at(walk, i);
        Role role = statement->label ? ROLE_COMPUTE : role_at(walk, i);
        if (role == ROLE_BRANCH) {
            size_t target = statement->operands.count == 1 ? target_of(walk, statement, 0) : 0;
            if (target <= i)
                return 0;
            end = max_size(end, target);
        } else if (role == ROLE_STORE ? statement->mnemonic->spaces[0] == PTX_GLOBAL
                                      : role != ROLE_COMPUTE && role != ROLE_SELECT && role != ROLE_LOAD &&
                                            role != ROLE_LOAD_PARAMETER) {
            return 0;
        }
    }
    return end;
}

static void branch_on(const Walk *walk, size_t index, const Taint *taint) {
    Activation *call = walk->call;
    if (!taint || call->branch)
        return;
    call->from = index;
    call->to = end_of_harmless_arms(walk, index);
    if (call->to)
        call->branch = taint;
    else
        use(walk, index, taint, "a branch depends on it");
}

/* The arm that was not taken might have been. */
static void join_arms(const Walk *walk) {
    Activation *call = walk->call;
    for (size_t i = call->from; i < call->to; i++)
        if (has_result(statement_at(walk, i)))
            write_operand(walk, statement_at(walk, i)->operands.items[0], call->branch);
    call->branch = NULL;
}

/* Instructions */

static const Taint *computed(const Walk *walk, const PtxStatement *statement, Role role, ProbeChoice choice) {
    PtxOperand *const *operands = statement->operands.items;
    if (role == ROLE_SELECT && (choice.first_decides || choice.second_decides))
        return read_operand(walk, operands[3]) ?: read_operand(walk, operands[choice.first_decides ? 1 : 2]);
    if ((choice.first_decides && !read_operand(walk, operands[1])) ||
        (choice.second_decides && !read_operand(walk, operands[2])))
        return NULL;
    return read_operands(walk, statement, 1);
}

static void move_parameter(const Walk *walk, const PtxStatement *statement, bool is_store) {
    const PtxOperand *address = statement->operands.items[!is_store], *values = statement->operands.items[is_store];
    size_t bytes = element_bytes(statement), offset = address->value;
    vec_each(value, &values->items) {
        if (is_store)
            put_value(walk, address->symbol, offset, bytes, read_operand(walk, *value));
        else
            write_operand(walk, *value, get_value(walk, address->symbol, offset, bytes));
        offset += bytes;
    }
}

/* The callee is one of the runtime's. `printf` gets its values in local memory, which is filled just before. */
static void call_out(const Walk *walk, size_t index) {
    const PtxStatement *statement = statement_at(walk, index);
    const ThreadTaints *own = walk->own;
    vec_each(argument, &statement->operands.items[2]->items)
        if ((*argument)->symbol)
            use(walk, index, get_value(walk, (*argument)->symbol, 0, (*argument)->symbol->size), "it is passed");
    if (own->spilled && own->spill->position.line == statement->position.line &&
        strcmp(statement->operands.items[1]->symbol->name, "vprintf") == 0)
        use(walk, index, own->spilled, "it is printed");
    write_operand(walk, statement->operands.items[0], NULL);
}

static void forget_all(ThreadTaints *own) {
    vec_each(call, &own->calls)
        *call = (Activation){0};
    own->is_followed = false;
}

static void advance(const Walk *walk, size_t next) {
    Activation *call = walk->call;
    call->next = next;
    if (call->branch && next >= call->to)
        join_arms(walk);
}

/* Does the next statement, and goes on to the one after. */
static void step(const Walk *walk, ProbeChoice choice) {
    size_t index = walk->call->next, next = index + 1;
    const PtxStatement *statement = statement_at(walk, index);
    Role role = statement->label ? ROLE_UNKNOWN : role_at(walk, index);
    switch (role) {
    case ROLE_UNKNOWN: walk->own->spilled = NULL; break;
    case ROLE_COMPUTE:
    case ROLE_SELECT:
        if (has_result(statement))
            write_operand(walk, statement->operands.items[0], computed(walk, statement, role, choice));
        break;
    case ROLE_BRANCH:
        branch_on(walk, index, read_operand(walk, statement->operands.items[0]));
        next = target_of(walk, statement, choice.entry);
        break;
    case ROLE_RETURN: next = walk->frame->function->ptx->body.count; break;
    case ROLE_EXIT: forget_all(walk->own); return;
    case ROLE_LOAD_PARAMETER:
    case ROLE_STORE_PARAMETER: move_parameter(walk, statement, role == ROLE_STORE_PARAMETER); break;
    case ROLE_CALL:
        call_out(walk, index);
        walk->own->spilled = NULL;
        break;
    default:
        use(walk, index, read_operands(walk, statement, has_result(statement)), "it is an operand");
        if (has_result(statement))
            write_operand(walk, statement->operands.items[0], NULL);
    }
    advance(walk, next);
}

/* Between two events a thread makes no choice, so it comes to no statement twice. */
static bool catch_up(const Walk *walk, size_t index) {
    size_t count = walk->frame->function->ptx->body.count;
    for (size_t steps = 0; walk->own->is_followed && walk->call->next != index; steps++)
        if (walk->call->next < count && steps < count)
            step(walk, (ProbeChoice){.word = 0});
        else
            forget_all(walk->own);
    return walk->own->is_followed;
}

/* Events */

static ThreadTaints *taints_of(const TracedThread *thread) {
    return &checked_block(thread->block)->taints->threads[thread->info.index];
}

/* `depth` counts the frames up to this one. */
static Walk walk_in(const TracedThread *thread, size_t depth) {
    Arena *arena = &checked_block(thread->block)->arena;
    ThreadTaints *own = taints_of(thread);
    own->thread = thread;
    while (own->calls.count < thread->frames.count)
        vec_push(arena, &own->calls, (Activation){0});
    return (Walk){arena, own, &thread->frames.items[depth - 1], &own->calls.items[depth - 1]};
}

/* For a thread that may be about to get an undefined value. */
static Walk walk_to_present(const TracedThread *thread) {
    Walk walk = walk_in(thread, thread->frames.count);
    catch_up(&walk, index_of(walk.frame));
    return walk;
}

static void finish_present(const Walk *walk) {
    advance(walk, index_of(walk->frame) + 1);
    ThreadTaints *own = walk->own;
    own->is_followed = own->spilled;
    vec_each(call, &own->calls)
        own->is_followed |= call->values.table.count || call->branch;
}

const Taint *offer_value(const TracedThread *thread) {
    if (!taints_of(thread)->is_followed)
        return NULL;
    Walk walk = walk_to_present(thread);
    return read_operand(&walk, walk.frame->at->statement->operands.items[1]);
}

void receive_value(const TracedThread *thread, const Taint *taint) {
    CheckedBlock *checked = checked_block(thread->block);
    if (!checked->taints)
        checked->taints =
            arena_alloc(&checked->arena, 1, sizeof(BlockTaints) + thread->block->thread_count * sizeof(ThreadTaints));
    if (!taint && !taints_of(thread)->is_followed)
        return;
    Walk walk = walk_to_present(thread);
    const PtxStatement *shuffle = walk.frame->at->statement;
    const PtxOperand *result = shuffle->operands.items[0];
    const Taint *of_lane = read_operands(&walk, shuffle, 2);
    write_operand(&walk, result, of_lane);
    write_operand(&walk, result->kind == PTX_OPERAND_PAIR ? result->items.items[0] : result, taint ?: of_lane);
    finish_present(&walk);
}

void follow_choice(const TracedThread *thread, uint32_t index, ProbeChoice choice) {
    if (!taints_of(thread)->is_followed)
        return;
    Walk walk = walk_in(thread, thread->frames.count);
    if (!catch_up(&walk, index))
        return;
    const PtxStatement *statement = statement_at(&walk, index);
    const Taint *of_guard = statement->guard ? read_operand(&walk, statement->guard) : NULL;
    Role role = role_at(&walk, index);
    bool computes = role == ROLE_COMPUTE || role == ROLE_SELECT;
    if (role == ROLE_BRANCH)
        branch_on(&walk, index, of_guard);
    else if (!computes)
        use(&walk, index, of_guard, "a guard depends on it");
    if (!choice.is_enabled)
        advance(&walk, index + 1);
    else if (computes || role == ROLE_BRANCH)
        step(&walk, choice);
    if (computes && of_guard && has_result(statement))
        write_operand(&walk, statement->operands.items[0], of_guard);
}

static bool is_private(const TracedThread *thread, const TracedAccess *access) {
    return access->info.space == OCELOT_SPACE_LOCAL ||
           (uintptr_t)access->info.address - (uintptr_t)thread->block->block->abi.shared < OCELOT_SHARED_WINDOW_BYTES;
}

static void follow_store(const Walk *walk, Map *memory, const TracedAccess *access) {
    const PtxStatement *statement = walk->frame->at->statement;
    size_t bytes = element_bytes(statement);
    uintptr_t address = (uintptr_t)access->info.address;
    vec_each(value, &statement->operands.items[1]->items) {
        const Taint *taint = read_operand(walk, *value) ?: walk->call->branch;
        if (!is_private(walk->own->thread, access))
            use(walk, index_of(walk->frame), taint, "it is stored");
        else if ((*value)->kind != PTX_OPERAND_SINK)
            put_bytes(walk->arena, memory, address, 1, bytes, taint);
        if (taint && access->info.space == OCELOT_SPACE_LOCAL) {
            walk->own->spilled = taint;
            walk->own->spill = statement;
        }
        address += bytes;
    }
}

static void follow_load(const Walk *walk, const Map *memory, const TracedAccess *access) {
    const PtxStatement *statement = walk->frame->at->statement;
    size_t bytes = element_bytes(statement);
    uintptr_t address = (uintptr_t)access->info.address;
    vec_each(result, &statement->operands.items[0]->items) {
        write_operand(walk, *result, get_bytes(memory, address, 1, bytes));
        address += bytes;
    }
}

void follow_access(const TracedThread *thread, const TracedAccess *access) {
    Map *memory = &checked_block(thread->block)->taints->memory;
    uintptr_t address = (uintptr_t)access->info.address;
    const Taint *held = is_private(thread, access) ? get_bytes(memory, address, 1, access->info.bytes) : NULL;
    if (!held && !taints_of(thread)->is_followed)
        return;
    Walk walk = walk_to_present(thread);
    size_t index = index_of(walk.frame);
    Role role = role_at(&walk, index);
    if (role != ROLE_LOAD && role != ROLE_STORE) {
        if (access->form.kind == PROBE_LOAD || access->form.kind == PROBE_UPDATE)
            use(&walk, index, held, "it is read from memory");
        if (held && is_write(access))
            put_bytes(walk.arena, memory, address, 1, access->info.bytes, NULL);
        return;
    }
    use(&walk, index, read_operand(&walk, walk.frame->at->statement->operands.items[role == ROLE_LOAD]),
        "an address depends on it");
    if (role == ROLE_LOAD)
        follow_load(&walk, memory, access);
    else
        follow_store(&walk, memory, access);
    finish_present(&walk);
}

/* Either may be a register or a parameter. A constant has no symbol. */
static void pass(const Walk *from, const PtxSymbol *source, const Walk *to, const PtxSymbol *target) {
    if (!target)
        return;
    if (target->kind == PTX_SYMBOL_REGISTER)
        put_value(to, target, 0, 0, source ? get_value(from, source, 0, source->size) : NULL);
    else
        for (size_t i = 0; i < target->size; i++)
            put_value(to, target, i, 1, source ? get_value(from, source, i, 1) : NULL);
}

void follow_call(const TracedThread *thread) {
    size_t depth = thread->frames.count;
    if (depth == 1 || !taints_of(thread)->is_followed)
        return;
    Walk caller = walk_in(thread, depth - 1), callee = walk_in(thread, depth);
    if (!catch_up(&caller, index_of(caller.frame)))
        return;
    PtxOperand *const *operands = caller.frame->at->statement->operands.items;
    const PtxSymbolVec *params = &callee.frame->function->ptx->params;
    use(&caller, index_of(caller.frame), read_operand(&caller, operands[1]), "an address depends on it");
    for (size_t i = 0; i < params->count && i < operands[2]->items.count; i++)
        pass(&caller, operands[2]->items.items[i]->symbol, &callee, params->items[i]);
    callee.call->next = 0;
    callee.own->spilled = NULL;
}

void follow_return(const TracedThread *thread) {
    size_t depth = thread->frames.count;
    if (!taints_of(thread)->is_followed)
        return;
    Walk callee = walk_in(thread, depth);
    const PtxFunction *function = callee.frame->function->ptx;
    if (!catch_up(&callee, function->body.count) || depth == 1)
        return;
    Walk caller = walk_in(thread, depth - 1);
    const PtxOperandVec *results = &caller.frame->at->statement->operands.items[0]->items;
    for (size_t i = 0; i < results->count && i < function->results.count; i++)
        pass(&callee, function->results.items[i], &caller, results->items[i]->symbol);
    callee.call->branch = callee.own->spilled = NULL;
    finish_present(&caller);
}
