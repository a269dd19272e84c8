/* Copies and fills. Large ones are shared among the team, since one core cannot saturate memory. */
#include "core/tools.h"
#include "devices/cpu/cpu.h"
#include "devices/cpu/team/team.h"

#include <string.h>

enum { MIN_SHARED_BYTES = 4 << 20 };

/* Exactly one of `copy` and `fill` is set. */
typedef struct Transfer {
    const Copy *copy;
    const Fill *fill;
    Region to;
    Extent extent;
} Transfer;

static void fill_bytes(char *to, size_t bytes, const Fill *fill) {
    if (fill->element_bytes == 1) {
        memset(to, (int)fill->value, bytes);
        return;
    }
    memcpy(to, &fill->value, fill->element_bytes);
    for (size_t done = fill->element_bytes; done < bytes; done *= 2)
        memcpy(to + done, to, min_size(done, bytes - done));
}

/* Does one member's share of the bytes, counted row after row. */
static void transfer_share(void *data, unsigned member, unsigned members) {
    const Transfer *transfer = data;
    Extent extent = transfer->extent;
    size_t total = extent_bytes(extent);
    size_t share = align_up(total / members + 1, PAGE_BYTES), end = min_size(share * (member + 1), total);
    for (size_t at = share * member, bytes; at < end; at += bytes) {
        size_t row = at / extent.width, x = at % extent.width, y = row % extent.height, z = row / extent.height;
        char *to = region_row(transfer->to, y, z) + x;
        bytes = min_size(extent.width - x, end - at);
        if (transfer->copy)
            memmove(to, region_row(transfer->copy->from, y, z) + x, bytes);
        else
            fill_bytes(to, bytes, transfer->fill);
    }
}

static void perform(const Device *device, Transfer *transfer, bool may_share) {
    unsigned workers = device->info.multiprocessors;
    Extent extent = transfer->extent;
    uint64_t start = tools ? monotonic_ns() : 0;
    bool is_worth_sharing = may_share && workers > 1 && extent_bytes(extent) >= MIN_SHARED_BYTES;
    if (!extent_is_empty(extent) && !(is_worth_sharing && team_try(workers, transfer_share, transfer)))
        transfer_share(transfer, 0, 1);
    tell_tools(transferred, transfer->copy, transfer->fill, start);
}

void cpu_copy(Device *device, const Copy *copy) {
    uintptr_t to = (uintptr_t)copy->to.base, from = (uintptr_t)copy->from.base;
    bool overlaps = max_size(to, from) - min_size(to, from) < copy->extent.width;
    perform(device, &(Transfer){.copy = copy, .to = copy->to, .extent = copy->extent}, !overlaps);
}

void cpu_fill(Device *device, const Fill *fill) {
    perform(device, &(Transfer){.fill = fill, .to = fill->to, .extent = fill->extent}, true);
}
