/* What a user asks of a run: the environment, and below it configure.ocelot. A setting is only ever a number, a
 * choice from a list or a kernel's name, so the file can name nothing to load or run. */
#ifndef OCELOT_COMMON_SETTINGS_SETTINGS_H
#define OCELOT_COMMON_SETTINGS_SETTINGS_H

#include "common/support/diag.h"

#include <ocelot/abi.h>

#define CONFIG_FILE "configure.ocelot"
#define CONFIG_VARIABLE "OCELOT_CONFIG"
/* How `ocelot` passes its request for tools, as JSON. It is no part of the public interface. */
#define TOOLS_VARIABLE "OCELOT_INTERNAL_TOOLS"

typedef struct Settings {
    const char *target; /* NULL unless forced. */
    unsigned devices;   /* A bit for each ProcessorKind that may be used. */
    OcelotTier first_tier;
    unsigned max_threads; /* 0: no cap. */
    unsigned capability;  /* Such as 90. 0: what the program needs. */
    unsigned opt_level;   /* For PTX that is compiled at run time. */
    bool debug_info;      /* For the same. */
    bool uses_extensions; /* See OcelotExtension. */
    bool launches_block, log;

    const char *tools; /* The value of TOOLS_VARIABLE, or NULL. */
    /* The file's tools. */
    bool checks_memory, checks_initialization, checks_races, reports_same_value_writes, debugs, debugs_every_kernel;
    const char *debugged_kernel; /* A pattern, or NULL. */
} Settings;

static inline bool settings_ask_for_tools(const Settings *settings) {
    return settings->tools || settings->checks_memory || settings->checks_races || settings->debugs;
}

/* Says on `messages`, unless that is NULL, what it ignores. */
Settings settings_read(FILE *messages);

/* Returns NULL if the environment variable may have this value, or else what is expected. */
const char *settings_check(const char *variable, const char *value);

#endif
