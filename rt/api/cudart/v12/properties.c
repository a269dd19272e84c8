/* CUDA 12's cudaDeviceProp. */
#include "api/cudart/v12/structs.h"

#define NO_ATTRIBUTE ((enum cudaDeviceAttr)0)

typedef struct Properties {
#define KEPT(field) __typeof__(((struct cudaDeviceProp *)0)->field) field;
#define DROPPED(field, attribute) int field;
#include "api/cudart/v12/properties.def"
#undef KEPT
#undef DROPPED
    int reserved[63];
} Properties;

Status store_older_properties(Caller caller, void *properties, size_t bytes, int number) {
    struct cudaDeviceProp newer;
    Status status = api_get_device_properties(caller, &newer, number);
    if (status)
        return status;
    Properties older = {0};
#define KEPT(field) memcpy(&older.field, &newer.field, sizeof older.field);
#define DROPPED(field, attribute) older.field = attribute_value(device_numbered(number), attribute);
#include "api/cudart/v12/properties.def" /* NOLINT(readability-duplicate-include) */
    return store_start(properties, &older, bytes);
}

Status cudart12_get_device_properties(Caller caller, void *properties, int number) {
    return store_older_properties(caller, properties, sizeof(Properties), number);
}

/* Only the capability counts. CUDA 11 has it in the same place. */
Status cudart12_choose_device(Caller caller, int *number, const void *properties) {
    const Properties *wanted = properties;
    return api_choose_device(caller, number,
                             wanted ? &(struct cudaDeviceProp){.major = wanted->major, .minor = wanted->minor} : NULL);
}
