/* The stand-in for the libcudart.so of an older VERSION. The loader finds that version's calls in libocelot.so, but
 * dlsym() asks for no version. So the stand-in defines the changed names, and resolves each to its own form. */
#include "api/cudart/cudart.h"

#define RESOLVE(name, per_thread, form)                                                                                \
    EXPORT void ocelot_cudart##form##_##name(void);                                                                    \
    __attribute__((used)) static void (*resolve_##name(void))(void) {                                                  \
        return ocelot_cudart##form##_##name;                                                                           \
    }                                                                                                                  \
    EXPORT void name(void) __attribute__((ifunc("resolve_" #name)));

#define DEFINE_11(name, suffix) EACH_NAME(RESOLVE, name, suffix, 11)
#define DEFINE_12(name, suffix) EACH_NAME(RESOLVE, name, suffix, 12)
#define DEFINE_13(name, suffix)

#if VERSION == 11
#define CHANGED(name, suffix, in_11, in_12, how) DEFINE_##in_11(name, suffix)
#else
#define CHANGED(name, suffix, in_11, in_12, how) DEFINE_##in_12(name, suffix)
#endif
#include "common/fatbin/changed_calls.def"
