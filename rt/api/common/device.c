/* Choosing a device, and asking about it. */
#include "api/common/common.h"
#include "core/tools.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Where the hardware sets no limit, the figure is that of a GPU of the same capability. */
static const struct cudaDeviceProp fixed_properties = {
    .sharedMemPerBlock = DEVICE_PLAIN_SHARED_BYTES,
    .totalConstMem = 65536,
    .regsPerBlock = 65536,
    .regsPerMultiprocessor = 65536,
    .warpSize = OCELOT_WARP_SIZE,
    .maxThreadsPerBlock = OCELOT_MAX_BLOCK_THREADS,
    .maxThreadsDim = {OCELOT_MAX_BLOCK_THREADS, OCELOT_MAX_BLOCK_THREADS, DEVICE_MAX_BLOCK_DEPTH},
    .maxGridSize = {DEVICE_MAX_GRID_WIDTH, DEVICE_MAX_GRID_HEIGHT, DEVICE_MAX_GRID_HEIGHT},
    .memPitch = DEVICE_MAX_PITCH,
    .memoryBusWidth = 128,
    .accessPolicyMaxWindowSize = 1 << 27,
    .asyncEngineCount = 2,
    .deviceNumaId = -1,

    .textureAlignment = DEVICE_ALIGNMENT,
    .texturePitchAlignment = 32,
    .maxTexture1D = 131072,
    .maxTexture1DMipmap = 32768,
    .maxTexture1DLayered = {32768, 2048},
    .maxTexture2D = {131072, 65536},
    .maxTexture2DMipmap = {32768, 32768},
    .maxTexture2DLinear = {131072, 65000, 2097120},
    .maxTexture2DGather = {32768, 32768},
    .maxTexture2DLayered = {32768, 32768, 2048},
    .maxTexture3D = {16384, 16384, 16384},
    .maxTexture3DAlt = {8192, 8192, 32768},
    .maxTextureCubemap = 32768,
    .maxTextureCubemapLayered = {32768, 2046},
    .surfaceAlignment = DEVICE_ALIGNMENT,
    .maxSurface1D = 32768,
    .maxSurface1DLayered = {32768, 2048},
    .maxSurface2D = {131072, 65536},
    .maxSurface2DLayered = {32768, 32768, 2048},
    .maxSurface3D = {16384, 16384, 16384},
    .maxSurfaceCubemap = 32768,
    .maxSurfaceCubemapLayered = {32768, 2046},

    .canMapHostMemory = 1,
    .canUseHostPointerForRegisteredMem = 1,
    .computePreemptionSupported = 1,
    .concurrentKernels = 1,
    .concurrentManagedAccess = 1,
    .cooperativeLaunch = 1,
    .directManagedMemAccessFromHost = 1,
    .globalL1CacheSupported = 1,
    .hostNativeAtomicSupported = 1,
    .hostRegisterReadOnlySupported = 1,
    .hostRegisterSupported = 1,
    .ipcEventSupported = 1,
    .localL1CacheSupported = 1,
    .managedMemory = 1,
    .memoryPoolsSupported = 1,

    .streamPrioritiesSupported = 1,
    .unifiedAddressing = 1,
};

static struct cudaDeviceProp nominal_properties(const Device *device) {
    struct cudaDeviceProp p = fixed_properties;
    /* The checker reports what most GPUs cannot reach. */
    p.pageableMemoryAccess = p.pageableMemoryAccessUsesHostPageTables = !memory_is_isolated();
    memcpy(p.name, device->info.name, sizeof device->info.name);
    memcpy(p.uuid.bytes, device->info.uuid, sizeof device->info.uuid);
    p.major = (int)device->info.sm / 10;
    p.minor = (int)device->info.sm % 10;
    p.clusterLaunch = p.major >= 9;
    p.multiProcessorCount = (int)device->info.multiprocessors;
    p.totalGlobalMem = device->info.memory_bytes;
    p.l2CacheSize = p.persistingL2CacheMaxSize = (int)device->info.cache_bytes;
    p.sharedMemPerBlockOptin = device->info.max_shared_bytes;
    p.sharedMemPerMultiprocessor = device->capability.shared_bytes;
    p.reservedSharedMemPerBlock = device->capability.reserved_shared_bytes;
    p.maxThreadsPerMultiProcessor = (int)device->capability.resident_threads;
    p.maxBlocksPerMultiProcessor = (int)device->capability.resident_blocks;
    return p;
}

static int ask(const Device *device, enum cudaDeviceAttr attribute, int value) {
    if (device->ops->attribute)
        device->ops->attribute(device, (int)attribute, &value);
    return value;
}

static struct cudaDeviceProp properties(const Device *device) {
    struct cudaDeviceProp p = nominal_properties(device);
#define ATTRIBUTE(name, number, value)
#define PROPERTY(name, number, field) p.field = (__typeof__(p.field))ask(device, name, (int)p.field);
#include "abi/cudart_attributes.def"
#undef PROPERTY
#undef ATTRIBUTE
    return p;
}

int attribute_value(const Device *device, enum cudaDeviceAttr attribute) {
    struct cudaDeviceProp p = nominal_properties(device);
    switch (attribute) {
#define ATTRIBUTE(name, number, value)                                                                                 \
    case name: return ask(device, name, (int)(value));
#define PROPERTY(name, number, field) ATTRIBUTE(name, number, p.field)
#include "abi/cudart_attributes.def" /* NOLINT(readability-duplicate-include) */
#undef PROPERTY
#undef ATTRIBUTE
    default: return 0;
    }
}

Status api_get_device_properties(Caller caller, struct cudaDeviceProp *result, int number) {
    Device *device;
    return enter_device(caller, number, &device) ?: STORE(result, properties(device));
}

Status api_device_get_attribute(Caller caller, int *value, enum cudaDeviceAttr attribute, int number) {
    Device *device;
    bool is_known = attribute > 0 && (int)attribute <= LAST_DEVICE_ATTRIBUTE;
    return STEPS(enter_device(caller, number, &device), valid(is_known),
                 STORE(value, attribute_value(device, attribute)));
}

Status api_get_device_count(Caller caller, int *count) {
    Status status = enter_query(caller);
    return STORE(count, status ? 0 : device_count()) ?: status;
}

Status api_get_device(Caller caller, int *number) {
    Status status = enter_query(caller);
    device_keep_default();
    return status ?: STORE(number, device_current()->number);
}

static Status make_current(Device *device) {
    context_bind(&device->primary);
    device->primary.is_active = true;
    return STATUS_OK;
}

Status api_set_device(Caller caller, int number) {
    Device *device;
    return enter_device(caller, number, &device) ?: make_current(device);
}

static int first_capable(const struct cudaDeviceProp *wanted) {
    for (int i = 0; i < device_count(); i++)
        if ((int)device_numbered(i)->info.sm >= wanted->major * 10 + wanted->minor)
            return i;
    return 0;
}

Status api_choose_device(Caller caller, int *number, const struct cudaDeviceProp *wanted) {
    return STEPS(enter_query(caller), valid(wanted), STORE(number, first_capable(wanted)));
}

Status api_set_valid_devices(Caller caller, int *numbers, int count) {
    Status status = enter_query(caller) ?: valid(count == 0 || (count > 0 && numbers));
    for (int i = 0; i < count && !status; i++)
        status = check_device(numbers[i]);
    return status ?: count && !context_bound() ? make_current(device_numbered(numbers[0])) : STATUS_OK;
}

static Status set_flags(Device *device, unsigned flags) {
    return check_context_flags(flags) ?: STORE(&device->primary.flags, flags);
}

Status api_set_device_flags(Caller caller, unsigned flags) {
    return enter_query(caller) ?: set_flags(device_current(), flags);
}

Status api_get_device_flags(Caller caller, unsigned *flags) {
    return enter_query(caller) ?: STORE(flags, context_current()->flags | cudaDeviceMapHost);
}

Status api_init_device(Caller caller, int number, unsigned new_flags, unsigned flags) {
    Device *device;
    return enter_device(caller, number, &device)
               ?: flags & cudaInitDeviceFlagsAreValid ? set_flags(device, new_flags)
                                                      : STATUS_OK;
}

/* The domain, the bus and the slot, a byte apart. The CPU's is 0. */
static unsigned long pci_address(const Device *device) {
    return (unsigned long)attribute_value(device, cudaDevAttrPciDomainId) << 16 |
           (unsigned long)attribute_value(device, cudaDevAttrPciBusId) << 8 |
           (unsigned long)attribute_value(device, cudaDevAttrPciDeviceId);
}

Status api_device_get_pci_bus_id(Caller caller, char *text, int length, int number) {
    Device *device;
    Status status = enter_device(caller, number, &device) ?: valid(text && length > 0);
    if (!status) {
        unsigned long address = pci_address(device);
        snprintf(text, (size_t)length, "%04lx:%02lx:%02lx.0", address >> 16, address >> 8 & 0xFF, address & 0xFF);
    }
    return status;
}

/* The domain and the function may be left out. */
static Status find_by_pci_address(const char *text, int *number) {
    char *end;
    unsigned long address = strtoul(text, &end, 16);
    while (*end == ':')
        address = address << 8 | strtoul(end + 1, &end, 16);
    for (int i = 0; i < device_count() && strchr(text, ':') && (!*end || strcmp(end, ".0") == 0); i++)
        if (pci_address(device_numbered(i)) == address)
            return STORE(number, i);
    return ERROR_INVALID_DEVICE;
}

Status api_device_get_by_pci_bus_id(Caller caller, int *number, const char *text) {
    return STEPS(enter_query(caller), valid(text), find_by_pci_address(text, number));
}

Status api_device_synchronize(Caller caller) {
    return enter(caller) ?: device_synchronize(device_current());
}

static Status enter_limit(Caller caller, enum cudaLimit limit) {
    return enter(caller) ?: check((unsigned)limit < LIMIT_COUNT, ERROR_UNSUPPORTED_LIMIT);
}

Status api_device_get_limit(Caller caller, size_t *value, enum cudaLimit limit) {
    return enter_limit(caller, limit) ?: STORE(value, device_current()->limits[limit]);
}

Status api_device_set_limit(Caller caller, enum cudaLimit limit, size_t value) {
    return enter_limit(caller, limit) ?: device_set_limit(device_current(), (Limit)limit, value);
}

Status api_device_get_cache_config(Caller caller, enum cudaFuncCache *config) {
    return enter(caller) ?: STORE(config, context_current()->cache_config);
}

Status api_device_set_cache_config(Caller caller, enum cudaFuncCache config) {
    return STEPS(enter(caller), valid(config <= cudaFuncCachePreferEqual),
                 STORE(&context_current()->cache_config, config));
}

Status api_device_get_shared_mem_config(Caller caller, enum cudaSharedMemConfig *config) {
    return enter(caller) ?: STORE(config, cudaSharedMemBankSizeFourByte);
}

Status api_device_set_shared_mem_config(Caller caller, enum cudaSharedMemConfig config) {
    return enter(caller) ?: valid(config <= cudaSharedMemBankSizeEightByte);
}

/* No device reaches another's memory, although copies go between any two. */
Status api_device_can_access_peer(Caller caller, int *can_access, int device, int peer) {
    return STEPS(enter_query(caller), check_device(device), check_device(peer), STORE(can_access, 0));
}

static Status check_peers(int first, int second) {
    return STEPS(check_device(first), check_device(second), check(first != second, ERROR_INVALID_DEVICE));
}

Status api_device_enable_peer_access(Caller caller, int peer, unsigned flags) {
    return STEPS(enter(caller), valid(!flags), check_peers(device_current()->number, peer), ERROR_PEER_UNSUPPORTED);
}

Status api_device_disable_peer_access(Caller caller, int peer) {
    return STEPS(enter(caller), check_device(peer), ERROR_PEER_NOT_ENABLED);
}

Status api_device_get_p2p_attribute(Caller caller, int *value, enum cudaDeviceP2PAttr attribute, int from, int to) {
    (void)attribute;
    return STEPS(enter_query(caller), valid(value), check_peers(from, to), STORE(value, 0));
}

Status api_runtime_get_version(Caller caller, int *version) {
    (void)caller;
    runtime_lock();
    return STORE(version, CUDART_VERSION);
}

Status api_driver_get_version(Caller caller, int *version) {
    return api_runtime_get_version(caller, version) ?: STORE(version, DRIVER_VERSION);
}

/* There is no profiler to tell, and no line of the cache is ever pinned. */
Status api_do_nothing(Caller caller) {
    return enter(caller);
}
