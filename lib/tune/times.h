/* Taking, ranking and showing times, all in milliseconds. */
#ifndef OCELOT_TUNE_TIMES_H
#define OCELOT_TUNE_TIMES_H

#include "support/arena.h"

double clock_ms(void);
/* The shortest first. */
void sort_times(double *times, size_t count);
/* Such as "1.25 ms". */
const char *time_text(Arena *arena, double ms);

#endif
