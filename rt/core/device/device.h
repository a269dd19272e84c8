/* Devices: a table of operations that each kind of hardware implements, and the state that belongs to it. */
#ifndef OCELOT_RT_CORE_DEVICE_DEVICE_H
#define OCELOT_RT_CORE_DEVICE_DEVICE_H

#include "common/fatbin/select.h"
#include "core/device/capability.h"
#include "core/ipc/shared_file.h"
#include "core/stream/work.h"

typedef struct Instance Instance;
typedef struct ToolServices ToolServices;

typedef struct DeviceInfo {
    char name[128], uuid[16];
    unsigned multiprocessors, clock_khz;
    size_t memory_bytes, cache_bytes;
    /* A device that has no compute capability of its own leaves these zero, and gets the program's. */
    unsigned sm;             /* Such as 80. */
    size_t max_shared_bytes; /* The most that a block can ask for, static and dynamic together. */
} DeviceInfo;

enum { MAX_DEVICES = 33 };

/* What programs may assume of any device. */
enum {
    DEVICE_ALIGNMENT = 512,
    DEVICE_MAX_BLOCK_DEPTH = 64,
    DEVICE_MAX_GRID_WIDTH = INT32_MAX,
    DEVICE_MAX_GRID_HEIGHT = 65535, /* And depth. */
    DEVICE_MAX_PITCH = INT32_MAX,
    DEVICE_PLAIN_SHARED_BYTES = 48 * 1024, /* For a block whose kernel has not asked for more. */
    DEVICE_RESIDENT_BLOCKS = 32,           /* On one multiprocessor, at most. */
    DEVICE_RESIDENT_THREADS = 2048,
    DEVICE_PORTABLE_CLUSTER_BLOCKS = 8, /* For a kernel that has not asked for more. */
    DEVICE_MAX_CLUSTER_BLOCKS = 16,
};

/* In the order of cudaLimit. */
typedef enum Limit {
    LIMIT_STACK,
    LIMIT_PRINTF_BUFFER,
    LIMIT_HEAP,
    LIMIT_SYNC_DEPTH,
    LIMIT_PENDING_LAUNCHES,
    LIMIT_L2_FETCH,
    LIMIT_PERSISTING_L2,
    LIMIT_COUNT,
} Limit;

typedef enum MemoryKind { MEMORY_HOST, MEMORY_DEVICE, MEMORY_MANAGED } MemoryKind;

/* What a program asks of the place of managed memory. */
typedef struct Placement {
    enum { PLACEMENT_ADVICE, PLACEMENT_PREFETCH, PLACEMENT_ATTACHMENT } kind;
    void *memory;
    size_t bytes;
    unsigned value;      /* A cudaMemoryAdvise, or the flags of an attachment. */
    const Device *where; /* NULL for the host. */
} Placement;

/* For the functions of the runtime that kernels call. Each is about the kernel that this thread is running. */
typedef struct InKernelOps {
    const Launch *(*launch)(void);
    /* Makes `status` the sticky error, and does not return. */
    void (*fail)(Status status, const char *format, ...) PRINTF_LIKE(2, 3);
    /* Overflows the stack now if the C library might later, when it could be holding a lock. */
    void (*probe_stack)(void);
} InKernelOps;

/* An operation that fails in a way that its status does not explain has reported why. */
typedef struct DeviceOps {
    /* Its memory is the host's: each can use the other's pointers, and a page costs nothing until it is touched. */
    bool has_host_memory;
    /* It is real hardware behind a vendor's driver. That may refuse a module, or wait for kernels in any call, and all
     * contexts, memory and modules go when it is reset. */
    bool has_driver;

    /* Makes the device and fills its `info`, at little cost: it may never be used. */
    Device *(*open)(const Processor *processor);
    /* Sets the `code` of each kernel that has no refusal, and each variable's `address`. Returns NULL, or why not. */
    const char *(*load)(Instance *instance, ImageChoice choice);
    /* Also follows a load that has failed. */
    void (*unload)(Instance *instance);
    Status (*allocate)(Device *device, MemoryKind kind, size_t bytes, void **memory);
    void (*release)(Device *device, MemoryKind kind, size_t bytes, void *memory);
    /* Lets kernels reach the program's own memory at `alias`, and ends that. */
    Status (*pin)(Device *device, void *memory, size_t bytes, void **alias);
    void (*unpin)(Device *device, void *memory);
    Status (*set_limit)(Device *device, Limit limit, size_t value);
    /* Writes out what kernels have printed. */
    void (*flush)(Device *device);
    /* Frees what kernels have allocated, and recovers from a failure. No instance is loaded. */
    void (*reset)(Device *device);
    /* Sets the `code` of a launch that has been checked, or whose block is zeros, for any. It may let go of the lock.
     * NULL if the kernel's serves. */
    Status (*find_code)(Launch *launch);
    /* Comes before work is submitted, and may let go of the lock. May be NULL. */
    void (*expect_work)(Device *device);

    /* These run without the lock, on several threads at once. A failure becomes the sticky error. */
    void (*copy)(Device *device, const Copy *copy);
    void (*fill)(Device *device, const Fill *fill);
    void (*run)(Device *device, const Launch *launch);

    /* For a device that has host memory, and otherwise NULL. */

    /* Gives the system the free pages that are kept for reuse. */
    void (*trim)(void);
    /* Whether the address is among those that are set aside for allocate(), in use or not. */
    bool (*manages)(const void *address);
    /* While no work runs, puts device memory in a file at the same address. The device closes the file. */
    Status (*share)(void *memory, size_t bytes, SharedFile *file);

    /* For a device whose kernels run on the host's threads, and otherwise NULL. */

    /* Without the lock, like run(). */
    void (*run_native)(const NativeLoop *loop);
    /* False if the kernel is known never to wait for a change in memory. */
    bool (*may_poll)(const Launch *launch);
    /* Whether some kernel may have done so since the last call. */
    bool (*has_polled)(void);
    /* Fills in the services that are the device's. It need not be open. */
    void (*serve_tools)(ToolServices *services);
    const InKernelOps *in_kernel;

    /* For a device that has a driver. Any other does its work at once, and has only the limits that the core knows. */

    /* Lets go of a device that was tried in vain. It may be tried again. */
    void (*close)(Device *device);
    /* Waits for the work that this thread has begun, which runs in order. It comes before any for another device. */
    void (*finish)(Device *device);
    /* Copies plain bytes, or with NULL for `from` writes zeros, and waits. Unlike copy(), it takes no lock. */
    void (*move_now)(Device *device, void *to, const void *from, size_t bytes);
    /* By the numbers of cudaDeviceAttr. Leaves `value` alone if the device has nothing to say. */
    void (*attribute)(const Device *device, int attribute, int *value);
    Status (*count_free_bytes)(Device *device, size_t *bytes);
    uint32_t (*resident_blocks)(const Kernel *kernel, uint32_t threads, size_t dynamic_shared_bytes);
    /* Needs no lock, and waits for the driver. These are only hints, so it is no error if the driver will not take one.
     */
    void (*place)(Device *device, const Placement *placement);
    /* Follows a change of the kernel's options. NULL also for a GPU that has no carveout. */
    void (*set_carveout)(const Kernel *kernel);
    /* Why the device cannot make this launch, or NULL. */
    const char *(*refuse)(const Launch *launch);
    /* NULL also for a GPU that has no textures. */
    const struct TextureOps *textures;
} DeviceOps;

/* What memory, streams, events and loaded modules belong to. Contexts are never freed. */
struct Context {
    Device *device;
    Context *next;  /* The device's others follow its primary one. */
    bool is_active; /* Until it is cleared. A primary one becomes active when the runtime API uses it. */
    Status failure; /* Set if its work failed or was dropped. It outlasts the device's, which any context clears. */
    unsigned retains;
    unsigned flags, cache_config; /* Kept only to be read back. */
};

struct Device {
    const DeviceOps *ops;
    const Processor *processor;
    int number; /* -1 if it is not listed. */
    DeviceInfo info;
    Capability capability;
    Context primary;
    size_t used_bytes;
    _Atomic Status failure; /* The sticky error. Once it is set, kernels end and no more work is performed. */
    _Atomic size_t limits[LIMIT_COUNT];
};

/* By ProcessorKind. rt/devices defines it. */
extern const DeviceOps *const device_ops_of_kind[];

/* The first of these to be called lists the devices that suit the modules which are then registered. They take the
 * lock, and say whether the current device can be asked about, or also given work. */
Status device_enter_query(void);
Status device_enter(void);

/* These need no lock. There are no devices until they are listed, and then at least one. */
int device_count(void);
/* NULL if there is none of that number. */
Device *device_numbered(int number);
/* That of threads which have chosen none: the first, unless device_choose_default() has passed it over. */
Device *device_default(void);
/* The one that has host memory, or NULL if none is listed. */
Device *device_host(void);

/* Only loading the modules shows that a GPU works, and that makes a context on it. So it waits for the first thread to
 * give work without having chosen a device. */
Status device_choose_default(void);
/* The program has been told which is the default, so that stays, whether it works or not. */
void device_keep_default(void);

/* Adds to the reason why nothing runs what else the machine has, or lacks. */
const char *device_explain(Arena *arena, const char *why);
/* Reports why, and makes every later call fail. */
void device_disable_all(const char *why);

/* The calling thread's, or NULL. These need no lock. */
Context *context_bound(void);
void context_bind(Context *context);
/* The same, or else the default device's own. */
Context *context_current(void);
Device *device_current(void);

Context *context_create(Device *device, unsigned flags);

static inline bool context_is_alive(const Context *context) {
    return context->is_active || (context->retains && context == &context->device->primary);
}

static inline Status context_failure(const Context *context) {
    return context->failure ?: context->device->failure;
}

/* Whether this thread can give it work. */
Status context_check(const Context *context);

/* Waits for the device, and frees what belongs to the context. For a primary one, that resets the device. */
Status context_clear(Context *context);

/* Makes `status` the sticky error, and returns false if there already was one. Needs no lock. */
bool device_fail(Device *device, Status status);
void device_fail_all(Status status);
void device_flush_all(void);

/* Called when a program learns that work is done: flushes output, and returns the sticky error. */
Status device_observe(Device *device);
Status device_synchronize(Device *device);
void device_restore_limits(Device *device);
Status device_set_limit(Device *device, Limit limit, size_t value);

/* Reports that a GPU lacks a feature, and returns the error. The second does so unless the current device has host
 * memory. */
Status device_refuse(const Device *device, const char *feature);
Status device_require_cpu(const char *feature);

#endif
