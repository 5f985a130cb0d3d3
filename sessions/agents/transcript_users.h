/* Which program on the host has a conversation open. */
#pragma once

#include "sessions/agents/transcript.h"

/*
 * ERROR_REFUSED, naming the program and its pid, if one holds the file at `path` (which may be
 * NULL) or has registered the conversation in the state folder `state`.
 */
int transcript_require_closed(const struct transcript_format *format, const char *id,
			      const char *state, const char *path, struct error *err);
