#include "tune/search/space.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { MAX_PARAMETERS = 1000 };
/* A step tests the conditions on one value. */
enum { LISTING_STEPS = 1 << 21, LAST_RESORT_STEPS = 1 << 25, DRAWING_STEPS = 1 << 14 };
enum { ESTIMATE_DRAWS = 1 << 17, REJECTED_DRAWS = 1 << 10 };

bool is_identifier(const char *name) {
    const char *end = name;
    while (isalnum((unsigned char)*end) || *end == '_')
        end++;
    return end > name && !*end && !isdigit((unsigned char)*name);
}

Parameter *space_parameter(const Space *space, const char *name) {
    vec_each(parameter, &space->parameters)
        if (strcmp(parameter->name, name) == 0)
            return parameter;
    return NULL;
}

/* 1, 1.0 and True are one value. */
static const char *place_key(Arena *arena, Value value) {
    if (value.kind == VALUE_FLOAT && fabs(value.real) < 0x1p63 && value.real == trunc(value.real))
        value = int_value((int64_t)value.real);
    return value_text(arena, value);
}

bool parameter_find(const Parameter *parameter, Value value, uint32_t *index) {
    Arena arena = {0};
    const Value *place = value.kind == VALUE_LIST ? NULL : string_map_get(&parameter->places, place_key(&arena, value));
    arena_free(&arena);
    if (place)
        *index = (uint32_t)(place - parameter->values.items);
    return place;
}

static int group_named(Space *space, const char *name) {
    for (size_t i = 0; i < space->groups.count; i++)
        if (strcmp(space->groups.items[i], name) == 0)
            return (int)i;
    vec_push(space->arena, &space->groups, arena_strdup(space->arena, name));
    return (int)space->groups.count - 1;
}

static const char *check_parameter(const Space *space, const char *name, Value values) {
    if (!is_identifier(name))
        return "is not a name that a macro can have";
    if (space_parameter(space, name))
        return "is defined twice";
    if (space->parameters.count == MAX_PARAMETERS)
        return "is one parameter too many";
    if (!values.count)
        return "has no values, so the space is empty";
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i].kind == VALUE_LIST)
            return "has a list among its values";
        if (values.items[i].kind == VALUE_TEXT && strpbrk(values.items[i].text, "\r\n"))
            return "has a value with a line break";
    }
    return NULL;
}

bool space_add_parameter(Space *space, const char *key, const char *name, Value values, const char *group) {
    const char *problem = check_parameter(space, name, values);
    if (problem)
        return diag_failure(space->diag, "%s: '%s' %s", key, name, problem);
    Value *distinct = arena_array(space->arena, Value, values.count);
    Parameter parameter = {
        arena_strdup(space->arena, name), {VALUE_LIST, .items = distinct}, .group = group_named(space, group ?: "")};
    for (size_t i = 0; i < values.count; i++) {
        const char *text = place_key(space->arena, values.items[i]);
        if (string_map_get(&parameter.places, text))
            continue;
        distinct[parameter.values.count] = values.items[i];
        string_map_put(space->arena, &parameter.places, text, &distinct[parameter.values.count++]);
    }
    vec_push(space->arena, &space->parameters, parameter);
    vec_push(space->arena, &space->names, parameter.name);
    return true;
}

bool space_add_condition(Space *space, const char *key, const char *text) {
    Condition condition = {.key = arena_strdup(space->arena, key)};
    const char *problem = expression_parse(space->arena, text, &space->names, &condition.expression);
    const Parameter *other = NULL;
    for (size_t i = 0; !problem && i < space->parameters.count; i++) {
        const Parameter *parameter = &space->parameters.items[i];
        if (!expression_uses(condition.expression, i))
            continue;
        if (other && other->group != parameter->group)
            problem = arena_printf(space->arena, "'%s' and '%s' are in different groups", other->name, parameter->name);
        other = parameter;
        condition.last = i;
    }
    if (problem)
        diag_error(space->diag, NO_LOC, "%s: %s", key, problem);
    else
        vec_push(space->arena, &space->conditions, condition);
    return !problem;
}

/* A division by zero rules a point out, as another condition would have done first. */
static bool holds(Space *space, const Condition *condition) {
    bool is_true;
    const char *problem = expression_test(condition->expression, space->bound, &is_true);
    if (problem && problem != DIVISION_BY_ZERO && !space->is_broken) {
        diag_error(space->diag, NO_LOC, "%s: %s", condition->key, problem);
        space->is_broken = true;
    }
    return is_true;
}

/* The factor's earlier parameters are bound. */
static bool bind(Space *space, const Factor *factor, const uint32_t *point, size_t parameter) {
    space->bound[parameter] = point_value(space, point, parameter);
    vec_each(condition, &factor->conditions)
        if ((*condition)->last == parameter && !holds(space, *condition))
            return false;
    return true;
}

static bool factor_allows(Space *space, const Factor *factor, const uint32_t *point) {
    vec_each(parameter, &factor->parameters)
        if (!bind(space, factor, point, *parameter))
            return false;
    return true;
}

/* Backtracks to the first valid point from this one on, or with `moves`, after this valid one. Past the last it leaves
 * zeros. */
static bool seek(Space *space, const Factor *factor, uint32_t *point, bool moves, uint64_t *steps) {
    const size_t *order = factor->parameters.items, count = factor->parameters.count;
    size_t depth = moves ? count - 1 : 0;
    for (size_t i = 0; i < depth; i++)
        space->bound[order[i]] = point_value(space, point, order[i]);
    for (; *steps && !space->is_broken; --*steps) {
        for (size_t i = depth + 1; moves && i < count; i++)
            point[order[i]] = 0;
        while (moves && ++point[order[depth]] == space->parameters.items[order[depth]].values.count) {
            point[order[depth]] = 0;
            if (depth-- == 0)
                return false;
        }
        moves = !bind(space, factor, point, order[depth]);
        if (!moves && ++depth == count)
            return true;
    }
    return false;
}

static void factor_copy(const Factor *factor, uint32_t *to, const uint32_t *from) {
    vec_each(parameter, &factor->parameters)
        to[*parameter] = from[*parameter];
}

static bool draw_once(Space *space, const Factor *factor, Random *random, uint32_t *point) {
    vec_each(parameter, &factor->parameters)
        point[*parameter] = random_below(random, space->parameters.items[*parameter].values.count);
    return factor_allows(space, factor, point);
}

/* Valid points that are rare tend to lie in a corner, as under a limit on a product or a sum. This draws from one of
 * any size, at the start or the end of all lists. */
static bool draw_in_corner(Space *space, const Factor *factor, Random *random, uint32_t *point) {
    bool is_at_end = random_below(random, 2);
    double depth = random_unit(random);
    vec_each(parameter, &factor->parameters) {
        uint32_t count = space->parameters.items[*parameter].values.count;
        uint32_t index = (uint32_t)fmin(count, pow(count + 1, depth * random_unit(random))) - 1;
        point[*parameter] = is_at_end ? count - 1 - index : index;
    }
    return factor_allows(space, factor, point);
}

/* For a factor that is too large to list. Sets its first point, unless it finds none. */
static void estimate(Space *space, Factor *factor, bool has_first) {
    uint32_t *point = point_copy(space->arena, space, NULL);
    Random random = {0};
    double all = 1, hits = 0;
    vec_each(parameter, &factor->parameters)
        all *= space->parameters.items[*parameter].values.count;
    for (unsigned i = 0; i < ESTIMATE_DRAWS && !space->is_broken; i++)
        if (draw_once(space, factor, &random, point) && ++hits == 1 && !has_first)
            factor_copy(factor, space->first, point);
    for (unsigned i = 0; i < ESTIMATE_DRAWS && !hits && !factor->count && !space->is_broken; i++)
        factor->count = draw_in_corner(space, factor, &random, point);
    if (!hits && !has_first && factor->count)
        factor_copy(factor, space->first, point);
    else if (!hits && !has_first)
        factor->count = seek(space, factor, space->first, false, &(uint64_t){LAST_RESORT_STEPS});
    factor->count = fmax(factor->count, round(all * hits / ESTIMATE_DRAWS));
    factor->rows.count = 0;
}

/* Returns whether all of it was seen. */
static bool list_factor(Space *space, Factor *factor) {
    uint32_t *point = point_copy(space->arena, space, NULL);
    uint64_t steps = LISTING_STEPS;
    while (seek(space, factor, point, factor->count > 0, &steps)) {
        if (factor->count++ == 0)
            factor_copy(factor, space->first, point);
        vec_each(parameter, &factor->parameters)
            vec_push(space->arena, &factor->rows, point[*parameter]);
        steps = factor->rows.count > 4 * LISTING_STEPS ? 0 : steps - 1;
    }
    if (!steps)
        estimate(space, factor, factor->count > 0);
    return steps;
}

/* Labels each parameter with the first one that conditions tie it to. */
static size_t *tie_parameters(const Space *space) {
    size_t count = space->parameters.count, *labels = arena_array(space->arena, size_t, count);
    for (size_t i = 0; i < count; i++)
        labels[i] = i;
    vec_each(condition, &space->conditions) {
        for (size_t i = 0; i < condition->last; i++) {
            size_t a = labels[i], b = labels[condition->last];
            if (a == b || !expression_uses(condition->expression, i))
                continue;
            for (size_t j = 0; j < count; j++)
                labels[j] = labels[j] == a || labels[j] == b ? (a < b ? a : b) : labels[j];
        }
    }
    return labels;
}

static bool add_factor(Space *space, const size_t *labels, size_t label) {
    Factor factor = {.group = space->parameters.items[label].group};
    StringVec keys = {0};
    for (size_t i = 0; i < space->parameters.count; i++)
        if (labels[i] == label)
            vec_push(space->arena, &factor.parameters, i);
    vec_each(condition, &space->conditions) {
        if (labels[condition->last] == label) {
            vec_push(space->arena, &factor.conditions, condition);
            vec_push(space->arena, &keys, condition->key);
        }
    }
    bool is_whole = list_factor(space, &factor);
    vec_push(space->arena, &space->factors, factor);
    if (!factor.count && !space->is_broken)
        diag_error(space->diag, NO_LOC, "%s: the space is empty: no configuration%s meets %s",
                   text_join(space->arena, &keys, ", "), is_whole ? "" : " of the millions that were tested",
                   keys.count > 1 ? "these conditions" : "this condition");
    return factor.count && !space->is_broken;
}

bool space_close(Space *space, const char *key) {
    if (!space->parameters.count)
        return diag_failure(space->diag, "%s: the space is empty: there is no parameter", key);
    space->first = point_copy(space->arena, space, NULL);
    space->bound = arena_array(space->arena, Value, space->parameters.count);
    const size_t *labels = tie_parameters(space);
    for (size_t i = 0; i < space->parameters.count; i++)
        if (labels[i] == i && !add_factor(space, labels, i))
            return false;
    return true;
}

double space_count(const Space *space, int group) {
    double count = 1;
    vec_each(factor, &space->factors)
        count *= group_includes(group, factor->group) ? factor->count : 1;
    return count;
}

bool space_count_is_exact(const Space *space) {
    vec_each(factor, &space->factors)
        if (!factor->rows.count)
            return false;
    return true;
}

bool space_allows(Space *space, const uint32_t *point) {
    vec_each(factor, &space->factors)
        if (!factor_allows(space, factor, point))
            return false;
    return true;
}

const uint32_t *space_default(Space *space) {
    uint32_t *point = point_copy(space->arena, space, NULL);
    for (size_t i = 0; i < space->parameters.count; i++)
        point[i] = space->parameters.items[i].preferred;
    return space_allows(space, point) ? point : space->first;
}

bool space_advance(Space *space, int group, uint32_t *point) {
    for (size_t i = space->factors.count; i-- > 0;) {
        const Factor *factor = &space->factors.items[i];
        uint64_t steps = UINT64_MAX;
        if (!group_includes(group, factor->group))
            continue;
        if (!seek(space, factor, point, true, &steps) && !seek(space, factor, point, false, &steps))
            return false;
        vec_each(parameter, &factor->parameters)
            if (point[*parameter] != space->first[*parameter])
                return true;
    }
    return false;
}

/* Where valid points are too rare to hit, it looks in corners, and then takes one that follows a miss. */
static void draw_factor(Space *space, const Factor *factor, Random *random, uint32_t *point) {
    if (factor->rows.count) {
        size_t at = random_below(random, (uint64_t)factor->count) * factor->parameters.count;
        vec_each(parameter, &factor->parameters)
            point[*parameter] = factor->rows.items[at++];
        return;
    }
    for (unsigned i = 0; i < REJECTED_DRAWS; i++)
        if (draw_once(space, factor, random, point))
            return;
    for (unsigned i = 0; i < REJECTED_DRAWS; i++)
        if (draw_in_corner(space, factor, random, point))
            return;
    if (!seek(space, factor, point, false, &(uint64_t){DRAWING_STEPS}))
        factor_copy(factor, point, space->first);
}

void space_draw(Space *space, int group, Random *random, uint32_t *point) {
    vec_each(factor, &space->factors)
        if (group_includes(group, factor->group))
            draw_factor(space, factor, random, point);
}

uint32_t *point_copy(Arena *arena, const Space *space, const uint32_t *point) {
    uint32_t *copy = arena_array(arena, uint32_t, space->parameters.count);
    return point ? memcpy(copy, point, space->parameters.count * sizeof *copy) : copy;
}

const char *point_key(Arena *arena, const Space *space, int group, const uint32_t *point) {
    enum { DIGITS = 4, DIGIT_BITS = 6 };
    _Static_assert(MAX_LIST_ITEMS <= 1 << DIGITS * DIGIT_BITS, "an index must fit");
    char *key = arena_array(arena, char, DIGITS * space->parameters.count + 1), *end = key;
    for (size_t i = 0; i < space->parameters.count; i++)
        for (int digit = 0; digit < DIGITS && group_includes(group, space->parameters.items[i].group); digit++)
            *end++ = (char)('0' + (point[i] >> digit * DIGIT_BITS) % (1 << DIGIT_BITS));
    return key;
}

const char *point_text(Arena *arena, const Space *space, const uint32_t *point) {
    StringVec words = {0};
    for (size_t i = 0; i < space->parameters.count; i++)
        strings_printf(arena, &words, "%s=%s", space->names.items[i], value_text(arena, point_value(space, point, i)));
    return text_join(arena, &words, " ");
}
