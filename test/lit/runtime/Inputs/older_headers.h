/* As much of CUDA 11.8's or 12.9's headers as versions.c needs. RELEASE is 11080 or 12090. */
#define cudaDeviceProp NewerDeviceProp
#define cudaPointerAttributes NewerPointerAttributes
#define cudaResourceDesc NewerResourceDesc
#define cudaResourceViewDesc NewerResourceViewDesc
#include "abi/cudart.h"
#undef cudaDeviceProp
#undef cudaPointerAttributes
#undef cudaResourceDesc
#undef cudaResourceViewDesc
#define CUDART_VERSION RELEASE

struct cudaDeviceProp {
    char before_clock[348];
    int clockRate;
    size_t totalConstMem;
    int major, minor, before_count[5], multiProcessorCount, before_optin[76];
    size_t sharedMemPerBlockOptin;
    char rest[RELEASE < 12000 ? 24 : 328];
};

struct cudaPointerAttributes {
    enum cudaMemoryType type;
    int device;
    void *devicePointer, *hostPointer;
};

struct cudaResourceDesc {
    enum cudaResourceType resType;
    union {
        struct {
            cudaArray_t array;
        } array;
        size_t all[7];
    } res;
};

struct cudaResourceViewDesc {
    enum cudaResourceViewFormat format;
    size_t width, height, depth;
    unsigned firstMipmapLevel, lastMipmapLevel, firstLayer, lastLayer;
};

#if RELEASE >= 12000
#define cudaGetDeviceProperties cudaGetDeviceProperties_v2
#define cudaStreamGetCaptureInfo cudaStreamGetCaptureInfo_v2
#endif
enum { cudaArraySurfaceLoadStore = 2, cudaStreamCaptureModeGlobal = 0 };
