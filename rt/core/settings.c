#include "core/runtime.h"

static Settings current;

static void read_settings(void) {
    current = settings_read(stderr);
}

const Settings *settings(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, read_settings);
    return &current;
}
