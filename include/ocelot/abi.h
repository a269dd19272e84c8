/* The contract between compiled code and the runtime. Programs include <ocelot/ocelot.h> instead.
 *
 * Stored objects depend on every layout and name here: append fields, and raise OCELOT_FORMAT_VERSION. */
#ifndef OCELOT_ABI_H
#define OCELOT_ABI_H

#include <stddef.h>
#include <stdint.h>

#define OCELOT_FORMAT_VERSION 2

enum {
    OCELOT_WARP_SIZE = 32,
    OCELOT_MAX_BLOCK_THREADS = 1024,
    OCELOT_SHARED_WINDOW_BYTES = 1 << 24,
    /* The part of the window that NVIDIA's headers keep for themselves. They count on it to start as zeros. */
    OCELOT_RESERVED_SHARED_OFFSET = 255 * 1024,
    OCELOT_RESERVED_SHARED_BYTES = 1024,
    OCELOT_WARP_SLOTS = 64,
    OCELOT_ENVREGS = 32,
};

/* Threads that run as one vector, or a single thread. Lane 0 is always present. */
typedef struct OcelotGang {
    uint32_t tid[3]; /* Of lane 0. */
    uint32_t index;  /* Lane 0's position in the block, x fastest. */
    uint32_t lanes;  /* A bit for each lane that holds a thread. A tile, which may have 64 lanes, is always full. */
} OcelotGang;

/* One running block. Compiled code only reads it. */
typedef struct OcelotBlock {
    uint32_t ntid[3], ctaid[3], nctaid[3];
    uint32_t cluster_nctaid[3]; /* Ones, if the launch has no clusters. */
    uint32_t explicit_cluster;
    uint32_t smid, nsmid, gridid;
    uint32_t dynamic_shared_bytes, total_shared_bytes;
    uint32_t envreg[OCELOT_ENVREGS];
    const void *params; /* The argument block, laid out as the kernel table says. */
    char *shared;       /* Aligned to a page. The runtime reserves the whole window, and maps a page beyond each end
                         * of the part in use. */
    char *local_begin;  /* A range that holds every stack and frame of this block, and no other device memory. */
    size_t local_bytes;

    /* For the vector and warp tiers. */
    const uint32_t (*tids)[OCELOT_MAX_BLOCK_THREADS]; /* [dimension][index], for OCELOT_LAYOUT_LINEAR. */
    const OcelotGang *gangs;                          /* In rising order of `index`. */
    char *frames;                                     /* `frame_bytes` for each gang, aligned to 64, not cleared. */
    uint32_t gang_count;
} OcelotBlock;

/* Where the lanes of a warp leave operands and find results: [slot][lane]. */
typedef uint32_t OcelotWarpSlots[OCELOT_WARP_SLOTS][OCELOT_WARP_SIZE];

/* What runs on one stack: a thread, a warp, or in the vector tier a whole block. Widened code overwrites
 * `place.tid` and `place.index` with a lane's own before it makes a call for that lane. */
typedef struct OcelotThread {
    const OcelotBlock *block;
    OcelotWarpSlots *slots; /* The warp's. Aligned to 64. */
    OcelotGang place;       /* Thread tier: `lanes` is 1. Vector tier: not set by the runtime. */

    /* From format 2 on. */
    uint32_t must_meet;      /* Not 0 for a thread on a fiber of its own, which only ocelot_rt_meet() keeps in step. */
    uint32_t depth;          /* Of calls. Compiled code counts it. */
    uint32_t departed;       /* The lanes that have left the running gang. The vector tier clears it for each. */
    uint32_t has_departures; /* Not 0 once lanes have left any gang on this stack. */
    const void *saved;       /* For a thread that has: what ocelot_rt_depart() returned. */
} OcelotThread;

typedef enum OcelotTier {
    OCELOT_TIER_VECTOR, /* One call runs a block. If it may wait, that is on a fiber, and its gangs are warps. */
    OCELOT_TIER_WARP,   /* One call on a fiber for each gang, which is a warp. */
    OCELOT_TIER_THREAD, /* One call on a fiber for each thread. */
} OcelotTier;

/* How a block is cut into gangs, and so which block shapes a variant can run. */
typedef enum OcelotLayout {
    OCELOT_LAYOUT_TILES,  /* Full tiles of gang_x by gang_y threads: ntid.x and ntid.y are multiples of those. */
    OCELOT_LAYOUT_ROWS,   /* Pieces of gang_x threads from each row; a row's last piece may be short. Any shape. */
    OCELOT_LAYOUT_LINEAR, /* gang_x threads with consecutive indices; the last gang may be short. Any shape. */
} OcelotLayout;

typedef enum OcelotWaits {
    OCELOT_WAITS_NEVER, /* No service that waits is ever called, so one stack serves. */
    OCELOT_WAITS,
    OCELOT_WAITS_AND_DEPARTS, /* Each thread may come to need a stack. */
} OcelotWaits;

/* Whether blocks that are neighbours along x may run as one. That block has the first one's `ctaid` and `ntid`, and
 * gangs whose tid.x goes on beyond `ntid`. For a tile, the first one's place in its row of the grid, in threads, must
 * be a multiple of gang_x. */
typedef enum OcelotMerging {
    OCELOT_MERGES_NEVER,
    OCELOT_MERGES_FREELY,
    OCELOT_MERGES_EVENLY,  /* The threads in a row of the grid must be such a multiple too. */
    OCELOT_MERGES_THREADS, /* Freely, and the variant takes only blocks of one thread. */
} OcelotMerging;

typedef struct OcelotVariant {
    void (*entry)(OcelotThread *thread);
    uint32_t tier, layout;
    uint32_t gang_x, gang_y;
    uint32_t needs_warps; /* Usable only for a block shape in which every gang is one warp, or two. */
    uint32_t frame_bytes; /* A multiple of 64. */
    uint32_t stack_bytes; /* The entry's own `.local` data, on top of an ordinary stack. */
    uint32_t may_wait;    /* An OcelotWaits. */

    /* From tuning, and only for blocks that never wait. */
    uint32_t chunk;        /* If not 0, workers take this many blocks at a time, from one range. */
    uint8_t walks_columns; /* Blocks are numbered along y first. */

    /* Zeros in format 1. */
    uint8_t merging;        /* An OcelotMerging. */
    uint16_t merged_ntid_x; /* If not 0, only blocks of this width merge. */
} OcelotVariant;

/* The first variant that fits a launch is run. In an object the last is the thread tier's, and fits all. Code that is
 * compiled at a launch, for one shape of block, may lack that. A kernel that is yet to be compiled has no variants. */
typedef struct OcelotCpuKernel {
    const OcelotVariant *variants;
    uint64_t variant_count; /* 0 for an unsupported kernel. */
} OcelotCpuKernel;

/* Code for one x86 level, with its own copy of the variables. Both arrays follow the container's tables. */
typedef struct OcelotCpuImage {
    const OcelotCpuKernel *const *kernels;
    void *const *variables;
} OcelotCpuImage;

/* A module as it lies in a program. */
typedef struct OcelotModuleRecord {
    uint64_t format_version;
    const void *container; /* See lib/common/fatbin/container.h. */
    uint64_t container_bytes;
    const OcelotCpuImage *const *cpu_images; /* One for each image of the container; NULL for a GPU's. */
} OcelotModuleRecord;

/* Called by each module's constructor, which runs before the program's own, and by its destructor. */
void ocelot_rt_register(const OcelotModuleRecord *record);
void ocelot_rt_unregister(const OcelotModuleRecord *record);

/* For the tuning library: the target of the current device, or NULL if there is none. */
const char *ocelot_rt_target(void);

/* Instructions that an image's level does not promise. */
typedef enum OcelotExtension {
    OCELOT_BYTE_PRODUCTS = 1 << 0, /* AVX512_VNNI */
    OCELOT_BF16_PRODUCTS = 1 << 1, /* AVX512_BF16 */
    OCELOT_BIT_COUNTS = 1 << 2,    /* AVX512_VPOPCNTDQ */
} OcelotExtension;

/* Those that kernels may use. It is set before the first one runs. */
extern uint32_t ocelot_rt_extensions __attribute__((visibility("default")));

/* Services for running kernels. They act for ocelot_rt_thread, which the runtime sets before it enters or
 * resumes compiled code. A fiber never moves to another host thread. */
extern __thread OcelotThread *ocelot_rt_thread __attribute__((tls_model("initial-exec")));

/* Waits at barrier `id` until `threads` have arrived, or if that is 0, every thread that has not exited. A warp
 * counts as 32 once all its remaining lanes are there. Returns the sum of everyone's `votes`. */
uint32_t ocelot_rt_barrier(uint32_t id, uint32_t threads, uint32_t votes);
void ocelot_rt_barrier_arrive(uint32_t id, uint32_t threads);

/* With this id the two above are the cluster's barrier, and the first only waits for an earlier arrival. The blocks of
 * a cluster whose kernel may wait run on one host thread, with their shared windows side by side in order of rank. */
enum { OCELOT_CLUSTER_BARRIER = INT32_MAX };

/* Works on the columns of `lanes` and on no others. */
typedef void OcelotWarpFunction(OcelotWarpSlots *slots, uint32_t lanes);

/* Waits until all of `members` that exist and have not exited have called this with the same arguments. Then
 * `function`, which may be NULL, runs once for those lanes, and they go on. */
void ocelot_rt_warp_apply(OcelotWarpFunction *function, uint32_t members);

/* Waits until no lane of the warp can run, and returns the lanes that wait at the same `site` and depth of calls. They
 * go on together: the deepest first, and among those the lowest site. */
uint32_t ocelot_rt_meet(uint32_t site);
/* The same without regard to depth, and after all of those. For the tools, and code of format 1. */
uint32_t ocelot_rt_converge(uint32_t site);

/* What a loop that can observe other threads looks like. It decides only how soon the loop is taken to be waiting. */
typedef enum OcelotLoop {
    OCELOT_LOOP_WORKS,   /* What it observes does not seem to decide when it ends. */
    OCELOT_LOOP_SLEEPS,  /* Only a clock does. */
    OCELOT_LOOP_RETRIES, /* Memory does, but its trips differ. */
    OCELOT_LOOP_SPINS,   /* Each trip does the same as the last, apart from counting and looking at a clock. */
    OCELOT_LOOP_BLOCKS,  /* The same, and nothing but a change in memory can end it. */
} OcelotLoop;

typedef enum OcelotAdvice { OCELOT_GO_ON, OCELOT_SIT_OUT, OCELOT_DEPART } OcelotAdvice;

/* Called after `trips` trips of such a loop. A thread lets others run meanwhile. A gang gets an OcelotAdvice instead:
 * it sets `place.index` first, and names the `lanes` that are in the loop if others wait for them. */
uint32_t ocelot_rt_poll(uint32_t kind, uint64_t trips, uint32_t lanes);
/* Lets other warps and blocks run. The vector tier first takes its other gangs as far as they can go. */
void ocelot_rt_sit_out(void);

/* Lets all other threads run, those of this warp too. For the runtime, the tools, and code of format 1. */
void ocelot_rt_yield(void);

/* Takes `lanes` out of the gang at `place.index`, which must then end without waiting. After that each calls `entry` as
 * a thread of the thread tier. Returns `bytes` of memory for what they need, aligned to 16. From then on the vector
 * tier waits at barrier 0 too, as one warp, whenever all its gangs have come to a barrier. */
void *ocelot_rt_depart(void (*entry)(OcelotThread *thread), uint32_t lanes, uint32_t bytes);

int32_t ocelot_rt_printf(const char *format, const void *arguments);
void ocelot_rt_assert_fail(const char *condition, const char *file, uint32_t line, const char *function)
    __attribute__((noreturn));
void ocelot_rt_trap(void) __attribute__((noreturn));
void ocelot_rt_misaligned(void) __attribute__((noreturn));
uint64_t ocelot_rt_clock(void);       /* Cycles at the clock rate that the device reports. */
uint64_t ocelot_rt_nanoseconds(void); /* %globaltimer. */
void *ocelot_rt_malloc(uint64_t bytes);
void ocelot_rt_free(void *memory);

/* What a kernel's address points at. */
typedef struct OcelotKernelName {
    uint32_t unit;
    char name[];
} OcelotKernelName;

/* The CUDA calls that kernels can make, in the order of their numbers. Each has the size in bytes of its result and of
 * each parameter, or `a` for an aggregate. */
/* clang-format off */
#define OCELOT_DEVICE_CALLS(X)                                                                                         \
    X(GetLastError, "4") X(PeekAtLastError, "4") X(GetErrorName, "84") X(GetErrorString, "84")                         \
    X(GetParameterBuffer, "888") X(GetParameterBufferV2, "88aa4") X(LaunchDevice, "488aa48") X(LaunchDeviceV2, "488")  \
    X(StreamCreateWithFlags, "484") X(StreamDestroy, "48") X(StreamWaitEvent, "4884")                                  \
    X(EventCreateWithFlags, "484") X(EventDestroy, "48") X(EventRecord, "488") X(EventRecordWithFlags, "4884")         \
    X(Malloc, "488") X(Free, "48") X(MemcpyAsync, "488848") X(Memcpy2DAsync, "488888848") X(Memcpy3DAsync, "488")      \
    X(MemsetAsync, "48488") X(Memset2DAsync, "4884888") X(Memset3DAsync, "4a4a8")                                      \
    X(GetDevice, "48") X(GetDeviceCount, "48") X(RuntimeGetVersion, "48") X(DeviceGetAttribute, "4844")                \
    X(DeviceGetCacheConfig, "48") X(DeviceGetSharedMemConfig, "48") X(DeviceGetLimit, "484")                           \
    X(FuncGetAttributes, "488") X(OccupancyMaxActiveBlocksPerMultiprocessor, "48848")                                  \
    X(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags, "488484")
/* clang-format on */

/* Each argument is extended with zeros, or is an aggregate's address. */
uint64_t ocelot_rt_device_call(uint32_t call, const uint64_t *arguments);

/* Textures and surfaces. A reference's is OCELOT_UNBOUND_HANDLE plus its kind. */
#define OCELOT_UNBOUND_HANDLE (UINT64_C(1) << 32)

typedef enum OcelotHandleKind {
    OCELOT_HANDLE_NONE,
    OCELOT_HANDLE_TEXTURE,
    OCELOT_HANDLE_SAMPLER,
    OCELOT_HANDLE_SURFACE,
} OcelotHandleKind;

/* The parts of an access's `form`. */
enum {
    OCELOT_IMAGE_DIMENSIONS = 3, /* A mask. A cube has two. */
    OCELOT_IMAGE_LAYERED = 1 << 2,
    OCELOT_IMAGE_CUBE = 1 << 3,
    OCELOT_IMAGE_INTEGER = 1 << 4, /* A texture's coordinates are not floats. */
    OCELOT_IMAGE_LEVEL = 1 << 5,
    OCELOT_IMAGE_GRADIENTS = 1 << 6,
    OCELOT_IMAGE_OFFSETS = 1 << 7,
    OCELOT_IMAGE_GATHER = 1 << 8,
    OCELOT_IMAGE_CLAMP = 1 << 9, /* Without this or the next, an access outside a surface ends the kernel. */
    OCELOT_IMAGE_ZERO = 1 << 10,
    OCELOT_IMAGE_WRITE = 1 << 11,
    OCELOT_IMAGE_SCALED = 1 << 12, /* A surface's x counts accesses, not bytes. */
    OCELOT_IMAGE_ONE_UNUSED = 1 << 13,
    OCELOT_IMAGE_UNUSED = 3 << 13,   /* A mask. So many of the result's last channels are not needed. */
    OCELOT_IMAGE_CHANNEL_SHIFT = 30, /* The channel to gather. */
};

/* Of the operands, only those that the form names are set. */
typedef struct OcelotLookup {
    uint32_t result[4];
    uint32_t layer;
    float level, gradients[2][3];
    int32_t offsets[3];
} OcelotLookup;

/* In the order of `txq`'s modifiers. */
typedef enum OcelotQuery {
    OCELOT_QUERY_SIZE, /* Three of them. */
    OCELOT_QUERY_CHANNEL_TYPE = 3,
    OCELOT_QUERY_CHANNEL_ORDER,
    OCELOT_QUERY_NORMALIZED,
    OCELOT_QUERY_LAYERS,
    OCELOT_QUERY_LEVELS,
    OCELOT_QUERY_SAMPLES,
    OCELOT_QUERY_FORCES_UNNORMALIZED,
    OCELOT_QUERY_FILTER,
    OCELOT_QUERY_ADDRESS_MODE, /* Three of them. */
    OCELOT_QUERY_LINEAR_LAYOUT = OCELOT_QUERY_ADDRESS_MODE + 3,
    OCELOT_QUERY_KIND,
} OcelotQuery;

enum { OCELOT_CHANNEL_SINT8 = 0x10D7 }; /* A channel type. Those of 16 and 32 bits follow it. */

/* Of texels whose channels are read as they are, or only extended. */
#define OCELOT_TEXEL_LAYOUT(channels, channel_bytes) ((channels) << 8 | (channel_bytes))

/* Where an object's first level lies, for accesses inside it that need no service. Each of the last three is zero
 * unless such accesses may be made. */
typedef struct OcelotImage {
    char *base;
    uint64_t pitch, slice;
    uint32_t width, height, depth;
    uint32_t fetched_layout; /* For integer coordinates. */
    uint32_t sampled_layout; /* For floats, which are only rounded down. No size is above 2^17. */
    uint32_t surface_bytes;  /* Of a row. */
} OcelotImage;

/* By handle. NULL where there is no object, as at 0. */
enum { OCELOT_MAX_IMAGES = 1 << 20 };
extern OcelotImage *ocelot_rt_images[OCELOT_MAX_IMAGES] __attribute__((visibility("default")));

/* The lookups of some `lanes` of a gang. `at` has a row of `width` words for each coordinate, and `lookup` for each
 * word of an OcelotLookup. Each function takes so many lanes at a time. It needs a multiple of that for the width, and
 * registers that hold half as many words. */
typedef void OcelotGangLookup(uint64_t handle, uint32_t form, uint64_t lanes, uint32_t width, const uint32_t *at,
                              uint32_t *lookup);
OcelotGangLookup ocelot_rt_texture_x8, ocelot_rt_texture_x16, ocelot_rt_texture_x32;

void ocelot_rt_texture(uint64_t handle, uint32_t form, uint32_t x, uint32_t y, uint32_t z, OcelotLookup *lookup);
/* The address to access, where a layer is `z`. For an access that is ignored it is that of zeros, or of scrap. */
void *ocelot_rt_surface(uint64_t handle, uint32_t form, int32_t x, int32_t y, int32_t z, uint32_t bytes);
void ocelot_rt_surface_store(uint64_t handle, uint32_t form, int32_t x, int32_t y, int32_t z, uint64_t red_green,
                             uint64_t blue_alpha);
uint32_t ocelot_rt_image_query(uint64_t handle, uint32_t query, uint32_t level);

#endif
