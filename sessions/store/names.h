/* Names for sessions that nobody has named. */
#pragma once

#include "sessions/store/session.h"

/* A valid name that is as like `text` as may be. The caller frees. */
char *names_from(const char *text);

/* Add a number to the row's name if another present session of its repository has it. */
int names_make_unique(struct store *store, struct session_row *row, struct error *err);
