/* A compiler lays code out in any order, so the order in which lanes run comes from the flow graph: reverse postorder,
 * with each loop in one piece. Lanes wait at a loop's header as if that were its end, so that none starts the next
 * iteration before all have finished this one. Nothing here recurses, since it runs on a thread's stack. */
#include "tools/lockstep.h"

#include <string.h>

/* Above these bits of a site lies the depth of calls, the deepest lowest. Compiled code has zeros there. */
enum { MEETING_BITS = 24, MAX_DEPTH = 254 };

typedef struct Node Node;
typedef Vec(Node *) NodeVec;

/* An instruction. */
struct Node {
    NodeVec unvisited, predecessors; /* The first are successors. */
    bool is_seen;
    size_t postorder;
    Node *loop;    /* The header of the innermost loop around it, other than its own. */
    uint32_t size; /* 1, or the ranks of its loop with one more for the end. */
    uint32_t next_rank;
};

typedef struct Flow {
    Arena arena;
    const PtxFunction *function;
    Node *nodes;       /* For each statement. */
    const Map *labels; /* The function's. */
    NodeVec postorder;
} Flow;

bool is_jump(const PtxStatement *statement) {
    return has_opcode(statement, "bra|brx.idx|ret|exit|trap");
}

/* Adds the first instruction from this statement on, if there is one. */
static void add_successor(Flow *flow, NodeVec *successors, const PtxStatement *statement) {
    const PtxStatement *first = flow->function->body.items, *end = first + flow->function->body.count;
    while (statement < end && statement->label)
        statement++;
    if (statement < end)
        vec_push(&flow->arena, successors, &flow->nodes[statement - first]);
}

static void find_successors(Flow *flow, Node *node) {
    const PtxStatement *statement = &flow->function->body.items[node - flow->nodes];
    if (statement->guard || !is_jump(statement))
        add_successor(flow, &node->unvisited, statement + 1);
    if (has_opcode(statement, "bra"))
        add_successor(flow, &node->unvisited, map_get(flow->labels, statement->operands.items[0]->symbol));
    if (has_opcode(statement, "brx.idx"))
        vec_each(target, &statement->operands.items[1]->symbol->targets)
            add_successor(flow, &node->unvisited, map_get(flow->labels, (*target)->symbol));
}

static void search(Flow *flow) {
    NodeVec path = {0};
    add_successor(flow, &path, flow->function->body.items);
    while (path.count) {
        Node *node = path.items[path.count - 1];
        if (!node->is_seen)
            find_successors(flow, node);
        node->is_seen = true;
        if (node->unvisited.count) {
            Node *successor = vec_pop(&node->unvisited);
            vec_push(&flow->arena, &successor->predecessors, node);
            if (!successor->is_seen)
                vec_push(&flow->arena, &path, successor);
            continue;
        }
        node->postorder = flow->postorder.count;
        node->size = 1;
        vec_push(&flow->arena, &flow->postorder, vec_pop(&path));
    }
}

/* Inner loops have been found already. A way into the loop's middle is not followed back beyond the header. */
static void find_loop(Flow *flow, Node *header) {
    NodeVec work = {0};
    for (Node *member = header; member; member = work.count ? vec_pop(&work) : NULL)
        vec_each(predecessor, &member->predecessors) {
            Node *node = *predecessor;
            if (node->postorder > header->postorder)
                continue;
            header->size += header->size == 1;
            while (node->loop)
                node = node->loop;
            if (node == header)
                continue;
            node->loop = header;
            header->size += node->size;
            vec_push(&flow->arena, &work, node);
        }
}

/* Lanes in different functions must not meet, so ranks go on from one function to the next. */
static void rank_instructions(const TracedFunction *function) {
    static uint32_t next_rank = 1;
    Flow flow = {.function = function->ptx, .labels = &function->labels};
    flow.nodes = arena_array(&flow.arena, Node, function->ptx->body.count);
    search(&flow);
    vec_each(node, &flow.postorder)
        find_loop(&flow, *node);
    while (flow.postorder.count) {
        Node *node = vec_pop(&flow.postorder);
        uint32_t *next = node->loop ? &node->loop->next_rank : &next_rank;
        TracedInstruction *instruction = &function->instructions[node - flow.nodes];
        instruction->rank = *next;
        instruction->meeting = *next + node->size - 1;
        node->next_rank = *next + 1;
        *next += node->size;
    }
    arena_free(&flow.arena);
}

uint32_t instruction_rank(const TracedInstruction *instruction) {
    if (!instruction->rank)
        rank_instructions(instruction->function);
    return instruction->rank;
}

uint32_t gather_lanes(const TracedThread *thread) {
    const TracedInstruction *instruction = top_frame(thread)->at;
    instruction_rank(instruction);
    uint32_t height = 1 + MAX_DEPTH - (uint32_t)min_size(thread->frames.count, MAX_DEPTH);
    return ocelot_rt_converge(height << MEETING_BITS | (instruction->meeting & ((1U << MEETING_BITS) - 1)));
}
