#include "devices/gpu/driver.h"

#include <dlfcn.h>
#include <string.h>

/* hipDeviceProp_t changes from release to release. In all, the name comes first, and the only later text is the
 * target, as in "gfx90a:sramecc+:xnack-". */
static const char *target_of(Arena *arena, int device) {
    enum { NAME_BYTES = 256, AMPLE_BYTES = 8192 };
    char *properties = arena_array(arena, char, AMPLE_BYTES + 1);
    if (amd_driver.hipGetDeviceProperties(properties, device))
        return NULL;
    const char *target = memmem(properties + NAME_BYTES, AMPLE_BYTES - NAME_BYTES, "gfx", strlen("gfx"));
    return target ? arena_copy(arena, target, strcspn(target, ":")) : NULL;
}

static const char *error_name(int error) {
    const char *(*name_of)(int) = (const char *(*)(int))dlsym(amd_driver.library, "hipGetErrorName");
    return (name_of ? name_of(error) : NULL) ?: "an unknown error";
}

Driver amd_driver = {
    .kind = PROCESSOR_AMD,
    .vendor = "AMD",
    .libraries = {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5", "/opt/rocm/lib/libamdhip64.so"},
    .oldest_version = 50200000,
    .oldest_release = "HIP 5.2",
    .target_of = target_of,
    .error_name = error_name,
};
