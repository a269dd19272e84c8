/* The entry points of the CALL and FORM rows, and the versions of their symbols. */
#include "api/cudart/cudart.h"

#define CALL(...) EACH_NAME(RUNTIME_ENTRY, __VA_ARGS__)
#define FORM(version, name, ...) CALL(ocelot_cudart##version##_##name, __VA_ARGS__)
#define OWN(name, suffix)
#define MISSING(name, suffix)
#include "api/common/cudart.def"
#include "api/cudart/v11/differences.def"
#include "api/cudart/v12/differences.def"

/* NVIDIA's runtimes give their symbols the file's name as a version, so each library in a process gets its own forms.
 */
#define FORM_11(name) "ocelot_cudart11_" #name
#define FORM_12(name) "ocelot_cudart12_" #name
#define FORM_13(name) #name
#define VERSIONS(name, per_thread, in_11, in_12)                                                                       \
    __asm__(".symver " FORM_##in_11(name) ", " #name "@libcudart.so.11.0");                                            \
    __asm__(".symver " FORM_##in_12(name) ", " #name "@libcudart.so.12");                                              \
    __asm__(".symver " #name ", " #name "@@libcudart.so.13, remove");

#define CHANGED(name, suffix, in_11, in_12, how) EACH_NAME(VERSIONS, name, suffix, in_11, in_12)
#include "common/fatbin/changed_calls.def"
