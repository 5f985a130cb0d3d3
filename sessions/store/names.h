/* Which names a session may have, and names for sessions that nobody has named. */
#pragma once

#include "sessions/store/session.h"

enum { SESSION_NAME_MAX = 64 };

/* No name of the user's starts so. Such a session lasts only for one `check`, and is not listed. */
#define SCRATCH_PREFIX "=check-"

/* Fails with a usage error unless `name` can name a session. */
int names_check(const char *name, struct error *err);

/* A valid name that is as like `text` as may be. The caller frees. */
char *names_from(const char *text);

/* A name of the first few words that say something. NULL if it has none in ASCII. The caller frees.
 */
char *names_from_prompt(const char *prompt);

/* Add a number to the row's name if another present session of its repository has it. */
int names_make_unique(struct store *store, struct session_row *row, struct error *err);
