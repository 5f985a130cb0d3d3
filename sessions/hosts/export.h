/* The sending end of `fetch --host`. See sessions/hosts/talk.h. */
#pragma once

#include "sessions/session.h"

/* Offer each session on standard input and output. One that fails is the receiver's to report. */
int export_sessions(const struct store *store, const struct sessions *list, struct error *err);
