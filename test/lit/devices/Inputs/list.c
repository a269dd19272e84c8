/* Says how many devices there are, and whether the first can use the module. */
#include "squares.h"

#include <stdio.h>

int cudaGetDeviceCount(int *count);

int main(void) {
    int count, value = 0;
    void *offset;
    cudaGetDeviceCount(&count);
    OcelotStatus status = ocelot_variable(module_squares(), "offset", &offset, NULL) ?: ocelot_copy(&value, offset, 4);
    printf("%d devices, status %d, offset %d\n", count, status, value);
}
