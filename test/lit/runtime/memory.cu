// Memory of every kind, copies of every shape, pools, and the device heap.
// REQUIRES: nvcc
// RUN: %cuda_program && timeout 60 %t
#include "Inputs/gate.h"

__managed__ u32 shared_number = 4;
__device__ u32 table[4] = {1, 2, 3, 4}, zeroed;

__global__ void bump() {
    shared_number += table[3];
    zeroed++;
}

__global__ void use_heap(u32 *results, size_t too_much) {
    u32 *mine = (u32 *)malloc(64);
    results[threadIdx.x] = mine && (size_t)mine % 16 == 0 && !malloc(too_much);
    free(mine);
}

static cudaMemoryType type_of(const void *pointer) {
    cudaPointerAttributes attributes;
    CK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

static void allocations_are_aligned_and_apart() {
    size_t before, during, after, total;
    CK(cudaMemGetInfo(&before, &total));
    for (int round = 0; round < 2; round++) {
        vector<std::pair<u8 *, size_t>> blocks;
        for (size_t size = 1; size < 20 << 20; size = size * 3 / 2 + 1) {
            u8 *block;
            CK(cudaMalloc(&block, size));
            CK(cudaMemset(block, (int)blocks.size(), size));
            EQ((size_t)block % 256, 0, size);
            blocks.push_back({block, size});
        }
        CK(cudaMemGetInfo(&during, &total));
        for (size_t i = 0; i < blocks.size(); i++) {
            vector<u8> copy(blocks[i].second);
            CK(cudaMemcpy(copy.data(), blocks[i].first, copy.size(), cudaMemcpyDeviceToHost));
            EQ((size_t)std::count(copy.begin(), copy.end(), (u8)i), copy.size(), i);
            CK(cudaFree(blocks[i].first));
        }
    }
    CK(cudaMemGetInfo(&after, &total));
    EXPECT(during < before && after == before);
}

static void kinds_and_misuse() {
    char *device, *pinned, *alias, plain[64];
    CK(cudaMalloc(&device, 0));
    EXPECT(!device);
    FAILS(cudaMallocManaged(&device, 0), cudaErrorInvalidValue);
    CK(cudaMalloc(&device, 16));
    CK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
    CK(cudaHostGetDevicePointer(&alias, pinned + 3, 0));
    EXPECT(alias == pinned + 3 && type_of(alias) == cudaMemoryTypeHost && type_of(device + 15) == cudaMemoryTypeDevice);
    EXPECT(type_of(plain) == cudaMemoryTypeUnregistered && type_of(&shared_number) == cudaMemoryTypeManaged);
    FAILS(cudaMemcpy(device + 1, plain, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(plain, device, 16, cudaMemcpyHostToDevice), cudaErrorInvalidValue);
    FAILS(cudaMemcpy(device, nullptr, 1, cudaMemcpyDefault), cudaErrorInvalidValue);
    FAILS(cudaMemset(device, 0, 17), cudaErrorInvalidValue);
    FAILS(cudaFree(device + 1), cudaErrorInvalidValue);
    FAILS(cudaFree(pinned), cudaErrorInvalidValue);
    FAILS(cudaFreeHost(device), cudaErrorInvalidValue);
    CK(cudaFree(device));
    FAILS(cudaFree(device), cudaErrorInvalidValue);
    FAILS(cudaMemset(device, 0, 1), cudaErrorInvalidValue);

    CK(cudaHostRegister(plain, 32, cudaHostRegisterMapped));
    FAILS(cudaHostRegister(plain + 31, 8, 0), cudaErrorHostMemoryAlreadyRegistered);
    EXPECT(type_of(plain + 31) == cudaMemoryTypeHost && type_of(plain + 32) == cudaMemoryTypeUnregistered);
    CK(cudaHostUnregister(plain));
    FAILS(cudaHostUnregister(plain), cudaErrorHostMemoryNotRegistered);
    FAILS(cudaMemcpyToSymbol(plain, plain, 1), cudaErrorInvalidSymbol);
    FAILS(cudaMemcpyToSymbol(table, plain, 4, 0, cudaMemcpyDeviceToHost), cudaErrorInvalidMemcpyDirection);
}

// Large enough for the workers to share it, with shares that end in the middle of rows.
static void box_within_a_volume() {
    const size_t W = 1001, H = 70, D = 80;
    cudaPitchedPtr volume;
    CK(cudaMalloc3D(&volume, make_cudaExtent(W, H, D)));
    CK(cudaMemset3D(volume, 0xEE, make_cudaExtent(W, H, D)));
    vector<u32> words = mixed(W * H * D / 4);
    const u8 *source = (const u8 *)words.data();
    cudaMemcpy3DParms p = {};
    p.srcPtr = make_cudaPitchedPtr(words.data(), W, W, H);
    p.srcPos = make_cudaPos(1, 0, 2);
    p.dstPtr = volume;
    p.dstPos = make_cudaPos(3, 2, 1);
    p.extent = make_cudaExtent(W - 5, H - 3, D - 2);
    p.kind = cudaMemcpyHostToDevice;
    CK(cudaMemcpy3D(&p));
    vector<u8> back(W * H * D);
    CK(cudaMemcpy2D(back.data(), W, volume.ptr, volume.pitch, W, H * D, cudaMemcpyDeviceToHost));
    for (size_t i = 0; i < back.size(); i++) {
        size_t x = i % W - 3, y = i / W % H - 2, z = i / W / H - 1;
        bool is_inside = x < W - 5 && y < H - 3 && z < D - 2;
        EQ(back[i], is_inside ? source[x + 1 + W * (y + H * (z + 2))] : 0xEE, i);
    }
    p.dstPos.y = 4;
    FAILS(cudaMemcpy3D(&p), cudaErrorInvalidValue);
    p.dstPos = make_cudaPos(0, 0, 3);
    FAILS(cudaMemcpy3D(&p), cudaErrorInvalidValue);
    p.dstPos.z = 1ull << 62; // Its offset wraps round to 0.
    FAILS(cudaMemcpy3D(&p), cudaErrorInvalidValue);
}

static u64 pool_figure(cudaMemPool_t pool, cudaMemPoolAttr attribute) {
    u64 value;
    CK(cudaMemPoolGetAttribute(pool, attribute, &value));
    return value;
}

static void pools_free_in_stream_order() {
    cudaMemPoolProps props = {};
    props.allocType = cudaMemAllocationTypePinned;
    props.location = {cudaMemLocationTypeDevice, 0};
    props.maxSize = 1 << 20;
    cudaMemPool_t pool;
    CK(cudaMemPoolCreate(&pool, &props));
    CK(cudaDeviceSetMemPool(0, pool));
    cudaStream_t stream = new_stream(), other = new_stream();
    u32 *first, *second, *result = new_words();
    {
        Gate gate(stream);
        CK(cudaMallocAsync(&first, 4096, stream));
        CK(cudaMemsetAsync(first, 1, 4096, stream));
        CK(cudaMemcpyAsync(result, first, 4, cudaMemcpyDefault, stream));
        CK(cudaFreeAsync(first, stream));
        CK(cudaMallocFromPoolAsync(&second, 4096, pool, other));
        EXPECT(second != first);
    }
    SYNC();
    EQ(*result, 0x01010101, 0);
    EQ(pool_figure(pool, cudaMemPoolAttrUsedMemCurrent), 4096, 0);
    EQ(pool_figure(pool, cudaMemPoolAttrUsedMemHigh), 8192, 0);
    FAILS(cudaMallocAsync(&first, 1 << 20, stream), cudaErrorMemoryAllocation);
    CK(cudaMemPoolDestroy(pool));
    CK(cudaDeviceReset()); // It spares the memory of pools.
    Gate gate(0);
    CK(cudaFree(second)); // Without waiting.
    CK(cudaDeviceGetMemPool(&pool, 0));
    FAILS(cudaMemPoolDestroy(pool), cudaErrorInvalidValue);
}

static void advice_is_read_back() {
    u32 *managed = new_words(1024);
    int value;
    CK(cudaMemAdvise(managed, 4096, cudaMemAdviseSetPreferredLocation, {cudaMemLocationTypeHost, 0}));
    CK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributePreferredLocation, managed, 4096));
    EQ(value, cudaCpuDeviceId, 0);
    CK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeLastPrefetchLocation, managed, 4096));
    EQ(value, cudaInvalidDeviceId, 0);
    CK(cudaMemPrefetchAsync(managed, 4096, {cudaMemLocationTypeDevice, 0}, 0));
    CK(cudaMemRangeGetAttribute(&value, 4, cudaMemRangeAttributeLastPrefetchLocation, managed, 4096));
    EQ(value, 0, 0);
    FAILS(cudaMemPrefetchAsync(managed, 4096, {cudaMemLocationTypeDevice, 1}, 0), cudaErrorInvalidDevice);
}

static void heap_keeps_its_limit() {
    u32 *results = new_words(40);
    CK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 1 << 20));
    use_heap<<<1, 40>>>(results, 2 << 20);
    FAILS(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 << 20), cudaErrorInvalidValue);
    SYNC();
    EQ(std::count(results, results + 40, 1u), 40, 0);
}

static void reset_restores_everything() {
    for (int round = 0; round < 2; round++) {
        u32 ten = 10, count, *managed = new_words();
        shared_number += 1;
        bump<<<1, 1>>>();
        CK(cudaMemcpyToSymbol(table, &ten, sizeof ten, 3 * sizeof ten));
        bump<<<1, 1>>>();
        CK(cudaMemcpyFromSymbol(&count, zeroed, sizeof count));
        EXPECT(shared_number == 19 && count == 2);
        CK(cudaDeviceReset());
        CK(cudaDeviceSetLimit(cudaLimitMallocHeapSize, 4 << 20));
        EXPECT(type_of(managed) == cudaMemoryTypeUnregistered);
    }
}

static void test() {
    allocations_are_aligned_and_apart();
    kinds_and_misuse();
    box_within_a_volume();
    pools_free_in_stream_order();
    advice_is_read_back();
    heap_keeps_its_limit();
    reset_restores_everything();
}
