#include "core/module/variables.h"

#include "common/support/text.h"
#include "core/stream/queue.h"

#include <stdlib.h>
#include <string.h>

/* A context that has used a module. */
typedef struct User {
    LIST_ENTRY(User) link;
    Instance *instance;
    const Context *context;
    char *values; /* One variable's after another, while it is not its turn. */
} User;

static LIST_HEAD(, User) users;

/* Managed variables are shared by all contexts, and what the compiler names is never written. */
static bool is_per_context(const VariableInfo *info) {
    return info->size && !info->is_managed && !text_matches(info->name, "$* __unnamed_*");
}

static size_t count_bytes(const Instance *instance) {
    size_t bytes = 0;
    vec_each(info, &instance->module->container.catalog.variables)
        bytes += is_per_context(info) ? info->size : 0;
    return bytes;
}

/* The device is idle, or has yet to use the module. With NULL for `from` this writes zeros. */
static void move(Device *device, char *to, const char *from, size_t bytes) {
    if (device->ops->move_now)
        device->ops->move_now(device, to, from, bytes);
    else
        from ? memcpy(to, from, bytes) : memset(to, 0, bytes);
}

/* The CPU has done so as it loaded the module. */
static void keep_first_values(Instance *instance) {
    vec_each(info, &instance->module->container.catalog.variables) {
        Variable *variable = instance_variable_of(instance, info);
        if (!is_per_context(info) || !info->has_initializer || !variable->address || variable->initial)
            continue;
        char *initial = arena_array(&instance->arena, char, info->size);
        move(instance->device, initial, variable->address, info->size);
        variable->initial = initial;
    }
}

/* Copies the variables out to `saved` unless that is NULL, and gives them `values`, or else their first ones. */
static void exchange(const Instance *instance, char *saved, const char *values) {
    size_t offset = 0;
    vec_each(info, &instance->module->container.catalog.variables) {
        const Variable *variable = instance_variable_of(instance, info);
        if (!is_per_context(info) || !variable->address)
            continue;
        if (saved)
            move(instance->device, saved + offset, variable->address, info->size);
        move(instance->device, variable->address, values ? values + offset : variable->initial, info->size);
        offset += info->size;
    }
}

static User *find_user(const Instance *instance, const Context *context) {
    list_each(user, &users)
        /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it does not see that LIST_REMOVE changes the head. */
        if (user->instance == instance && user->context == context)
            return user;
    return NULL;
}

/* `next` may be NULL. */
static void pass_turn(Instance *instance, User *next) {
    User *last = find_user(instance, instance->user);
    if (last)
        last->values = must_allocate(1, count_bytes(instance));
    if (last || (next && next->values))
        exchange(instance, last ? last->values : NULL, next ? next->values : NULL);
    instance->user = next ? next->context : NULL;
    if (next) {
        free(next->values);
        next->values = NULL;
    }
}

void variables_take_turn(Instance *instance, const Context *context) {
    if (instance->user == context || instance->module->owner || !context || context->device != instance->device ||
        work_in_host_call() || !count_bytes(instance))
        return;
    keep_first_values(instance);
    while (instance->user && instance->user != context && !queue_device_is_idle(instance->device))
        queue_wait_device(instance->device);
    User *user = find_user(instance, context);
    if (!user) {
        user = NEW(User);
        *user = (User){.instance = instance, .context = context};
        LIST_INSERT_HEAD(&users, user, link);
    }
    if (instance->user != context)
        pass_turn(instance, user);
}

/* The list may change during a wait. */
Status variables_take_turns(const Context *context) {
    for (User *user = context->device->primary.next ? LIST_FIRST(&users) : NULL; user;) {
        if (user->context != context || user->instance->user == context) {
            user = LIST_NEXT(user, link);
        } else if (queue_device_is_idle(context->device)) {
            pass_turn(user->instance, user);
        } else {
            queue_wait_device(context->device);
            user = LIST_FIRST(&users);
        }
    }
    return STATUS_OK;
}

static void forget(User *user) {
    LIST_REMOVE(user, link);
    free(user->values);
    free(user);
}

/* Clearing the primary context loads the modules anew, so the other contexts' values must be out of the way. */
void variables_forget_context(const Context *context) {
    bool reloads = context == &context->device->primary;
    list_each(user, &users) {
        Instance *instance = user->instance;
        bool has_turn = instance->user == user->context;
        if (has_turn && user->context == context) {
            if (!reloads)
                exchange(instance, NULL, NULL);
            instance->user = NULL;
        } else if (has_turn && reloads && instance->device == context->device) {
            pass_turn(instance, NULL);
        }
        if (user->context == context)
            forget(user);
    }
}

void variables_forget_module(const Module *module) {
    list_each(user, &users)
        if (user->instance->module == module)
            forget(user);
}
