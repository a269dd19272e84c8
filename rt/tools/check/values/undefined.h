/* A shuffle from a lane that takes no part gives an undefined value. Correct code does that all the time, and throws
 * the value away, so it is followed, and reported only when it is used. */
#ifndef OCELOT_RT_TOOLS_CHECK_VALUES_UNDEFINED_H
#define OCELOT_RT_TOOLS_CHECK_VALUES_UNDEFINED_H

#include "tools/check/checker.h"

/* Why a value is undefined. NULL stands for a defined one. */
typedef struct Taint {
    Party shuffle;
    uint32_t lane;      /* That it read from. */
    const char *reason; /* What is wrong with that. */
} Taint;

/* shuffles.c */
void begin_shuffle(const TracedThread *thread, uint32_t members, uint32_t lane);
void end_shuffle(const TracedThread *thread);

/* undefined.c. For the shuffle that the thread is at. */
const Taint *offer_value(const TracedThread *thread);
void receive_value(const TracedThread *thread, const Taint *taint);

/* The rest only for a block that has taints. */
void follow_choice(const TracedThread *thread, uint32_t index, ProbeChoice choice);
void follow_access(const TracedThread *thread, const TracedAccess *access);
void follow_call(const TracedThread *thread);
void follow_return(const TracedThread *thread);

#endif
