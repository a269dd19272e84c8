/* The text of a kernel's printf. Nothing here needs the lock. */
#ifndef OCELOT_RT_CORE_FORMAT_H
#define OCELOT_RT_CORE_FORMAT_H

#include "core/runtime.h"

/* Starts as {0}. Its data is to be given to free(). */
typedef struct Text {
    char *data;
    size_t size, capacity;
} Text;

void text_append(Text *text, const char *data, size_t size);

/* The arguments are laid out as for PTX's vprintf. Returns how many it took. */
int32_t format_call(Text *text, const char *format, const void *arguments);
/* The words are those that follow an OcelotLetter. */
void format_letter(Text *text, Bytes words);

#endif
