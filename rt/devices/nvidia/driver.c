#include "devices/gpu/driver.h"

static const char *target_of(Arena *arena, int device) {
    int major, minor;
    if (nvidia_driver.attribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        nvidia_driver.attribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device))
        return NULL;
    return arena_printf(arena, "sm_%d%d", major, minor);
}

static const char *error_name(int error) {
    const char *name = NULL;
    nvidia_driver.cuGetErrorName(error, &name);
    return name ?: "an unknown error";
}

Driver nvidia_driver = {
    .kind = PROCESSOR_NVIDIA,
    .vendor = "NVIDIA",
    /* The second name finds the real one in a program that has loaded Ocelot's stand-in. */
    .libraries = {"libcuda.so.1", "libcuda.so"},
    .oldest_version = 12000,
    .oldest_release = "CUDA 12.0",
    .target_of = target_of,
    .error_name = error_name,
};
