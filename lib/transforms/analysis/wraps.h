/* Tells the speculations that next to never fail from the others. */
#ifndef OCELOT_TRANSFORMS_ANALYSIS_WRAPS_H
#define OCELOT_TRANSFORMS_ANALYSIS_WRAPS_H

#include "transforms/analysis/analysis.h"

/* Whether the value is affine unless an index wraps at the end of its range. Under a mask that excludes unsigned
 * indices, since an inactive lane's `i - 1` does wrap. */
bool is_affine_unless_wrapped(const Analysis *analysis, LLVMValueRef value, bool is_masked);

#endif
