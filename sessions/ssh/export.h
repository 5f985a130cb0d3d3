/* The sending end of `fetch --host`. See sessions/ssh/fetch_protocol.h. */
#pragma once

#include "sessions/store/session.h"

/* Offer each session on standard input and output. One that fails is the receiver's to report. */
int export_sessions(const struct store *store, const struct sessions *list, struct error *err);
