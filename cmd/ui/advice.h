/* What to do next about the sessions that cleanup has judged. */
#pragma once

#include "sessions/cleanup/act.h"
#include "sessions/store/store.h"

/* The command that gets the session `name` past a reason to keep it, or NULL. The caller frees. */
char *advice_remedy(enum verdict verdict, const char *name);

/* Advice to clean up. */
/* A note, if the stored sizes of all repositories' sessions add up past cleanup.suggestAbove. */
void suggest_cleanup(struct store *store);
