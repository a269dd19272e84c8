/* Help with a mistyped name. */
#ifndef OCELOT_SUPPORT_SUGGEST_H
#define OCELOT_SUPPORT_SUGGEST_H

#include "support/diag.h"
#include "support/vec.h"

/* The name that the fewest slips would turn into the word, or NULL if none is close. */
const char *nearest_name(const char *word, const StringVec *names);

/* Adds a note with that name, if there is one. */
void suggest_name(Diag *diag, const char *word, const StringVec *names);

#endif
