/* What the broker reads and rewrites. Nothing here makes a system call. */
#pragma once

#include <stdint.h>

#include "base/buf.h"

/* Whether a request's target is a path and query that cannot climb out of a prefix. */
bool broker_path_is_plain(const char *target);

/* Whether a header is passed on, given the message's Connection header, which may be NULL. */
bool broker_passes_request_header(const char *name, const char *connection);
bool broker_passes_reply_header(const char *name, const char *connection);

/*
 * Overwrite each whole `secret` in `bytes` with stars. Returns how many bytes may be passed on now:
 * the rest could be the start of one.
 */
size_t broker_blot(struct buf *bytes, const char *secret);
