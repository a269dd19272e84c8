/* What a user asks of a run: the environment, and below it configure.ocelot. A setting is only ever a number or a
 * choice from a list, so the file can name nothing to load or run. */
#ifndef OCELOT_SETTINGS_SETTINGS_H
#define OCELOT_SETTINGS_SETTINGS_H

#include "support/diag.h"

#include <ocelot/abi.h>

#define CONFIG_VARIABLE "OCELOT_CONFIG"

typedef struct Settings {
    const char *target; /* NULL unless forced. */
    unsigned devices;   /* A bit for each ProcessorKind that may be used. */
    OcelotTier first_tier;
    unsigned max_threads; /* 0: no cap. */
    unsigned opt_level;   /* For PTX that is compiled at run time. */
    bool launches_block, log;
} Settings;

/* Says on `messages`, unless that is NULL, what it ignores. */
Settings settings_read(FILE *messages);

/* Returns NULL if the environment variable may have this value, or else what is expected. */
const char *settings_check(const char *variable, const char *value);

#endif
