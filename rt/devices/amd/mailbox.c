#include "devices/amd/mailbox.h"

#include "core/format.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A letter that did not fit leaves a gap, which is known by its zeros. */
static void clear(Mailbox *mailbox, size_t used) {
    Fill zeros = fill_of_bytes(mailbox->address->letters, 0, used);
    gpu_fill(&mailbox->gpu->device, &zeros);
    gpu_copy_now(mailbox->gpu, mailbox->address, &(OcelotMailbox){.capacity = mailbox->capacity},
                 sizeof(OcelotMailbox));
}

static void create(Mailbox *mailbox) {
    enum { LEAST_BYTES = 4096, MOST_BYTES = 1 << 30 };
    Gpu *gpu = mailbox->gpu;
    size_t wanted = min_size(max_size(gpu->device.limits[LIMIT_PRINTF_BUFFER], LEAST_BYTES), MOST_BYTES);
    mailbox->capacity = (uint32_t)align_up(wanted, sizeof(uint64_t));
    OcelotMailbox head = {.capacity = mailbox->capacity};
    mailbox->address = gpu_create_buffer(gpu, sizeof head + head.capacity, (Bytes){(char *)&head, sizeof head});
}

void mailbox_enter(Mailbox *mailbox, void **pointer) {
    pthread_mutex_lock(&mailbox->lock);
    mailbox->writers++;
    if (!mailbox->address)
        create(mailbox);
    if (*pointer && gpu_copy_now(mailbox->gpu, *pointer, (void *)&mailbox->address, sizeof(uint64_t)))
        *pointer = NULL;
    pthread_mutex_unlock(&mailbox->lock);
}

/* Returns the bytes of the whole letters. */
static size_t print_letters(const char *letters, size_t bytes) {
    Text text = {0};
    size_t at = 0;
    for (OcelotLetter letter; bytes - at >= sizeof letter; at += letter.bytes) {
        memcpy(&letter, letters + at, sizeof letter);
        if (letter.bytes < sizeof letter || letter.bytes > bytes - at)
            break;
        text.size = 0;
        format_letter(&text, (Bytes){letters + at + sizeof letter, letter.bytes - sizeof letter});
        if (text.size)
            fwrite(text.data, 1, text.size, letter.is_error ? stderr : stdout);
    }
    fflush(stdout);
    free(text.data);
    return at;
}

static void deliver(Mailbox *mailbox, uint64_t used) {
    size_t bytes = min_size(used, mailbox->capacity);
    char *letters = must_allocate(bytes, 1);
    if (gpu_copy_now(mailbox->gpu, letters, mailbox->address->letters, bytes)) {
        size_t lost = used - print_letters(letters, bytes);
        if (lost)
            report("%zu bytes of printf's records were lost: raise cudaLimitPrintfFifoSize from %" PRIu32, lost,
                   mailbox->capacity);
    }
    free(letters);
}

void mailbox_leave(Mailbox *mailbox, const Kernel *kernel) {
    Gpu *gpu = mailbox->gpu;
    gpu_finish(&gpu->device);
    pthread_mutex_lock(&mailbox->lock);
    OcelotMailbox head = {0};
    gpu_copy_now(gpu, &head, mailbox->address, sizeof head);
    bool is_last = !--mailbox->writers;
    if (head.used && (is_last || head.failure))
        deliver(mailbox, head.used);
    if (head.failure == OCELOT_FAILURE_ASSERT)
        device_fail(&gpu->device, ERROR_ASSERT);
    else if (head.failure && device_fail(&gpu->device, ERROR_LAUNCH_FAILED))
        report("kernel %s: trap", kernel->info->name);
    else if (head.used && is_last)
        clear(mailbox, min_size(head.used, mailbox->capacity));
    pthread_mutex_unlock(&mailbox->lock);
}
