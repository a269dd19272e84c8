/* Lets fragments stay in memory from one matrix instruction to the next, round loops and across barriers.
 *
 *     c = phi 0, d                              store 0, home
 *     store c, slot;  multiply(slot)     =>     loop { multiply(home) }
 *     d = load slot
 *
 * The slots and phis that pass a value on share a home. First they all use it in place of their own memory: a phi
 * becomes a store on each edge, and a load. That is right however they are grouped. Then each use of a load reads the
 * home itself, if nothing has written to it meanwhile, and a store of what is there already is dropped. */
#include "transforms/vectorize/matrix/homes.h"

#include "common/support/map.h"
#include "ir/flow.h"
#include "ir/passes.h"
#include "transforms/analysis/operations.h"
#include "transforms/serialize/context.h"

/* How many instructions, and how many barriers, stand before an instruction in its function. */
typedef struct Position {
    size_t index, barriers;
} Position;

typedef struct Home {
    struct Home *leader;  /* Of those that were merged. */
    const void *claimant; /* The last call or block that took it. */
    ValueVec loads, writes;
    LLVMValueRef first, last; /* Of the instructions that use it. */
    bool is_in_frame;         /* It is used in more than one stretch of straight code. */
    size_t offset;
} Home;

typedef struct Site {
    LLVMValueRef call;
    unsigned count;
    LLVMValueRef stores[MAX_ROUTINE_SLOTS], loads[MAX_ROUTINE_SLOTS];
    Home *homes[MAX_ROUTINE_SLOTS];
} Site;

typedef struct Housing {
    Arena arena;
    Ir *ir;
    GangCode *code;
    LLVMValueRef slots, stack;
    Vec(Site) sites;
    ValueVec phis;
    Vec(Home *) homes;
    Map home_of; /* For the phis, loads and stores. */
    Map positions, dropped;
} Housing;

/* Finding the calls and the phis. */

static bool is_site(LLVMValueRef inst) {
    return ir_callee(inst) && ir_has_string_attribute(ir_callee(inst), HAS_SLOTS);
}

static bool find_slot(const Housing *h, LLVMValueRef inst, unsigned *slot) {
    if (!LLVMIsALoadInst(inst) && !LLVMIsAStoreInst(inst))
        return false;
    LLVMValueRef pointer = ir_pointer_of(inst);
    bool is_offset = LLVMIsAGetElementPtrInst(pointer) && LLVMGetOperand(pointer, 0) == h->slots;
    *slot = is_offset ? (unsigned)LLVMConstIntGetZExtValue(LLVMGetOperand(pointer, 1)) / SLOT_BYTES : 0;
    return is_offset || pointer == h->slots;
}

static void find_sites(Housing *h, LLVMBasicBlockRef block) {
    Site next = {0}, *last = &next;
    ir_each_inst(inst, block) {
        unsigned slot;
        if (is_site(inst)) {
            next.call = inst;
            next.count = LLVMGetVectorSize(LLVMGlobalGetValueType(LLVMGetOperand(inst, PARAM_OFFSETS)));
            vec_push(&h->arena, &h->sites, next);
            last = &h->sites.items[h->sites.count - 1];
            next = (Site){0};
        } else if (find_slot(h, inst, &slot)) {
            (LLVMIsAStoreInst(inst) ? next.stores : last->loads)[slot] = inst;
        }
    }
}

static Home *new_home(Housing *h) {
    Home *home = arena_new(&h->arena, Home);
    vec_push(&h->arena, &h->homes, home);
    return home;
}

static Home *leader_of(Home *home) {
    while (home->leader)
        home = home->leader = home->leader->leader ?: home->leader;
    return home;
}

static void share_home(Housing *h, LLVMValueRef value, Home *home) {
    Home *known = map_get(&h->home_of, value);
    if (known && leader_of(known) != leader_of(home))
        leader_of(home)->leader = leader_of(known);
    if (known || !LLVMIsAPHINode(value))
        return;
    map_put(&h->arena, &h->home_of, value, home);
    vec_push(&h->arena, &h->phis, value);
}

static void share_with_phi_users(Housing *h, LLVMValueRef value, Home *home) {
    ir_each_use(use, value) {
        if (LLVMIsABitCastInst(LLVMGetUser(use)))
            share_with_phi_users(h, LLVMGetUser(use), home);
        else if (LLVMIsAPHINode(LLVMGetUser(use)))
            share_home(h, LLVMGetUser(use), home);
    }
}

static void group_values(Housing *h) {
    vec_each(site, &h->sites) {
        for (unsigned i = 0; i < site->count; i++) {
            site->homes[i] = new_home(h);
            if (site->loads[i]) {
                map_put(&h->arena, &h->home_of, site->loads[i], site->homes[i]);
                share_with_phi_users(h, site->loads[i], site->homes[i]);
            }
            if (site->stores[i])
                share_home(h, without_bitcasts(LLVMGetOperand(site->stores[i], 0)), site->homes[i]);
        }
    }
    for (size_t i = 0; i < h->phis.count; i++) {
        LLVMValueRef phi = h->phis.items[i];
        Home *home = map_get(&h->home_of, phi);
        share_with_phi_users(h, phi, home);
        for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++)
            share_home(h, without_bitcasts(LLVMGetIncomingValue(phi, edge)), home);
    }
}

/* Moving in. The addresses are filled in last. */

/* The slots of one call need different homes, and so do the phis of one block. */
static Home *claim(Housing *h, Home *home, const void *claimant) {
    home = leader_of(home)->claimant == claimant ? new_home(h) : leader_of(home);
    home->claimant = claimant;
    return home;
}

static void note_access(Housing *h, Home *home, LLVMValueRef access) {
    if (!access)
        return;
    vec_push(&h->arena, LLVMIsALoadInst(access) ? &home->loads : &home->writes, access);
    map_put(&h->arena, &h->home_of, access, home);
}

static LLVMValueRef aligned(LLVMValueRef access) {
    LLVMSetAlignment(access, VECTOR_ALIGNMENT);
    return access;
}

/* No edge is critical. */
static void demote_phi(Housing *h, LLVMValueRef phi) {
    if (LLVMCountIncoming(phi) == 1) {
        ir_replace(phi, LLVMGetIncomingValue(phi, 0));
        return;
    }
    LLVMBuilderRef builder = h->ir->builder;
    LLVMBasicBlockRef block = LLVMGetInstructionParent(phi);
    Home *home = claim(h, map_get(&h->home_of, phi), block);
    home->is_in_frame = true;
    for (unsigned edge = 0; edge < LLVMCountIncoming(phi); edge++) {
        LLVMPositionBuilderBefore(builder, LLVMGetBasicBlockTerminator(LLVMGetIncomingBlock(phi, edge)));
        if (!LLVMIsUndef(LLVMGetIncomingValue(phi, edge)))
            note_access(h, home, aligned(LLVMBuildStore(builder, LLVMGetIncomingValue(phi, edge), h->slots)));
    }
    LLVMPositionBuilderBefore(builder, ir_first_non_phi(block));
    LLVMValueRef load = aligned(LLVMBuildLoad2(builder, LLVMTypeOf(phi), h->slots, ""));
    note_access(h, home, load);
    ir_replace(phi, load);
}

static void move_in(Housing *h) {
    vec_each(site, &h->sites) {
        for (unsigned i = 0; i < site->count; i++) {
            Home *home = site->homes[i] = claim(h, site->homes[i], site);
            note_access(h, home, site->stores[i]);
            note_access(h, home, site->loads[i]);
            note_access(h, home, ir_has_string_attribute(ir_callee(site->call), KEEPS_SLOTS) ? NULL : site->call);
        }
    }
    ir_each_inst_in_function(inst, h->code->function) {
        if (LLVMIsAPHINode(inst) && map_get(&h->home_of, inst))
            demote_phi(h, inst);
    }
}

/* Staying at home. */

static void number_instructions(Housing *h) {
    Position next = {0};
    ir_each_inst_in_function(inst, h->code->function) {
        Position *position = arena_new(&h->arena, Position);
        *position = next;
        map_put(&h->arena, &h->positions, inst, position);
        next.index++;
        next.barriers += marker_class_of(inst) == MARKER_CLASS_BARRIER;
    }
}

static Position position_of(const Housing *h, LLVMValueRef inst) {
    return *(const Position *)map_get(&h->positions, inst);
}

static bool precedes(const Housing *h, LLVMValueRef a, LLVMValueRef b) {
    return position_of(h, a).index < position_of(h, b).index;
}

static bool stores_back(const Housing *h, LLVMValueRef inst, LLVMValueRef load) {
    return LLVMIsAStoreInst(inst) && without_bitcasts(LLVMGetOperand(inst, 0)) == load &&
           map_get(&h->home_of, inst) == map_get(&h->home_of, load);
}

/* Looks at the block of `end`, back from there to its start or to the load. */
static bool is_overwritten_before(const Housing *h, LLVMValueRef load, LLVMValueRef end) {
    LLVMBasicBlockRef block = LLVMGetInstructionParent(end);
    const Home *home = map_get(&h->home_of, load);
    vec_each(write, &home->writes) {
        if (LLVMGetInstructionParent(*write) == block && precedes(h, *write, end) && !stores_back(h, *write, load) &&
            (LLVMGetInstructionParent(load) != block || precedes(h, load, *write)))
            return true;
    }
    return false;
}

static bool is_still_at_home(const Housing *h, LLVMValueRef load, LLVMValueRef user) {
    Arena arena = {0};
    Map seen = {0};
    ValueVec ends = {0};
    bool is_overwritten = false;
    vec_push(&arena, &ends, user);
    while (ends.count && !is_overwritten) {
        LLVMValueRef end = vec_pop(&ends);
        is_overwritten = is_overwritten_before(h, load, end);
        if (LLVMGetInstructionParent(end) == LLVMGetInstructionParent(load))
            continue;
        ir_each_use(use, LLVMBasicBlockAsValue(LLVMGetInstructionParent(end))) {
            LLVMValueRef jump = LLVMGetUser(use);
            if (!map_get(&seen, jump))
                vec_push(&arena, &ends, jump);
            map_put(&arena, &seen, jump, jump);
        }
    }
    arena_free(&arena);
    return !is_overwritten;
}

static void list_users(Housing *h, LLVMValueRef value, ValueVec *users) {
    ir_each_use(use, value) {
        if (LLVMIsABitCastInst(LLVMGetUser(use)))
            list_users(h, LLVMGetUser(use), users);
        else if (!LLVMIsAPHINode(LLVMGetUser(use)))
            vec_push(&h->arena, users, LLVMGetUser(use));
    }
}

static void load_again(Housing *h, Home *home, LLVMValueRef load, LLVMValueRef user) {
    LLVMPositionBuilderBefore(h->ir->builder, user);
    for (unsigned i = 0; i < (unsigned)LLVMGetNumOperands(user); i++) {
        LLVMValueRef operand = LLVMGetOperand(user, i);
        if (without_bitcasts(operand) != load)
            continue;
        LLVMValueRef again = aligned(LLVMBuildLoad2(h->ir->builder, LLVMTypeOf(operand), h->slots, ""));
        map_put(&h->arena, &h->positions, again, map_get(&h->positions, user));
        note_access(h, home, again);
        LLVMSetOperand(user, i, again);
    }
}

static void use_home(Housing *h, Home *home) {
    for (size_t i = 0, count = home->loads.count; i < count; i++) {
        LLVMValueRef load = home->loads.items[i];
        ValueVec users = {0};
        list_users(h, load, &users);
        vec_each(user, &users) {
            if (!is_still_at_home(h, load, *user))
                continue;
            if (stores_back(h, *user, load))
                map_put(&h->arena, &h->dropped, *user, *user);
            else
                load_again(h, home, load, *user);
        }
    }
}

/* Finding room. */

static void extend_life(const Housing *h, Home *home, LLVMValueRef inst) {
    if (!home->first)
        home->first = home->last = inst;
    home->is_in_frame |= LLVMGetInstructionParent(inst) != LLVMGetInstructionParent(home->first) ||
                         position_of(h, inst).barriers != position_of(h, home->first).barriers;
    home->first = precedes(h, inst, home->first) ? inst : home->first;
    home->last = precedes(h, home->last, inst) ? inst : home->last;
}

static void find_lives(Housing *h) {
    vec_each(home, &h->homes) {
        vec_each(load, &(*home)->loads)
            extend_life(h, *home, *load);
        vec_each(write, &(*home)->writes)
            extend_life(h, *home, *write);
    }
    vec_each(site, &h->sites)
        for (unsigned i = 0; i < site->count; i++)
            extend_life(h, site->homes[i], site->call);
}

/* The offsets of a call's slots start from one address. */
static void keep_slots_together(Housing *h) {
    for (bool changed = true; changed;) {
        changed = false;
        vec_each(site, &h->sites) {
            for (unsigned i = 0; i < site->count; i++) {
                Home *home = site->homes[i], *next = site->homes[(i + 1) % site->count];
                changed |= home->is_in_frame && !next->is_in_frame;
                next->is_in_frame |= home->is_in_frame;
            }
        }
    }
}

/* The stack stays in the cache, since all gangs use it, and homes take turns there. */
static void find_room(Housing *h) {
    ValueVec last_uses = {0}; /* Of each slot on the stack. */
    h->code->frame_bytes = align_up(h->code->frame_bytes, VECTOR_ALIGNMENT);
    vec_each(each, &h->homes) {
        Home *home = *each;
        if (home->is_in_frame) {
            home->offset = h->code->frame_bytes;
            h->code->frame_bytes += SLOT_BYTES;
        } else if (home->first) {
            size_t slot = 0;
            while (slot < last_uses.count && !precedes(h, last_uses.items[slot], home->first))
                slot++;
            if (slot == last_uses.count)
                vec_push(&h->arena, &last_uses, NULL);
            last_uses.items[slot] = home->last;
            home->offset = slot * SLOT_BYTES;
        }
    }
    h->stack = aligned(ir_alloca(h->ir, LLVMArrayType2(h->ir->i8, last_uses.count * SLOT_BYTES), "homes"));
}

static LLVMValueRef base_of_home(const Housing *h, const Home *home) {
    return home->is_in_frame ? LLVMGetParam(h->code->function, GANG_FRAME) : h->stack;
}

static void set_address(const Housing *h, const Home *home, LLVMValueRef access) {
    LLVMPositionBuilderBefore(h->ir->builder, access);
    LLVMSetOperand(access, LLVMIsAStoreInst(access) != NULL, field_address(h->ir, base_of_home(h, home), home->offset));
}

static void set_addresses(Housing *h) {
    vec_each(home, &h->homes) {
        vec_each(load, &(*home)->loads)
            set_address(h, *home, *load);
        vec_each(write, &(*home)->writes) {
            if (map_get(&h->dropped, *write))
                LLVMInstructionEraseFromParent(*write);
            else if (LLVMIsAStoreInst(*write))
                set_address(h, *home, *write);
        }
    }
    vec_each(site, &h->sites) {
        LLVMValueRef offsets[MAX_ROUTINE_SLOTS];
        for (unsigned i = 0; i < site->count; i++)
            offsets[i] = ir_i32(h->ir, site->homes[i]->offset);
        LLVMSetOperand(site->call, PARAM_HOMES, base_of_home(h, site->homes[0]));
        LLVMSetInitializer(LLVMGetOperand(site->call, PARAM_OFFSETS), LLVMConstVector(offsets, site->count));
    }
}

static LLVMValueRef passed_slots(LLVMValueRef function) {
    ir_each_inst_in_function(inst, function) {
        if (is_site(inst))
            return LLVMGetOperand(inst, PARAM_HOMES);
    }
    return NULL;
}

void give_fragments_homes(Ir *ir, GangCode *code) {
    Housing h = {.ir = ir, .code = code, .slots = passed_slots(code->function)};
    if (!h.slots)
        return;
    ir_run_function_passes(code->function, "unreachableblockelim,break-crit-edges");
    ir_each_block(block, code->function)
        find_sites(&h, block);
    group_values(&h);
    move_in(&h);
    number_instructions(&h);
    vec_each(home, &h.homes)
        use_home(&h, *home);
    find_lives(&h);
    keep_slots_together(&h);
    LLVMPositionBuilderAtEnd(ir->builder, LLVMGetEntryBasicBlock(code->function));
    find_room(&h);
    set_addresses(&h);
    ir_run_function_passes(code->function, "adce");
    arena_free(&h.arena);
}
