/* What to do next about the sessions that cleanup has judged. */
#pragma once

#include "sessions/cleanup/act.h"
#include "sessions/store/store.h"

/* The command that gets the session `name` past a reason to keep it, or NULL. The caller frees. */
char *advice_remedy(enum verdict verdict, const char *name);
/* Print the command that undoes the removals, if there were any. */
void advice_print_undo(const struct outcomes *outcomes, bool with_repo);
/* The total, how to undo it, and the commands for each kind of session that was kept. */
void advice_print(const struct outcomes *outcomes, bool with_repo, bool dry);

/* Advice to clean up. */
/* A note, if the stored sizes of all repositories' sessions add up past cleanup.suggestAbove. */
void suggest_cleanup(struct store *store);
