/* Which object pool a session uses. The caller holds LOCK_REPO. */
#pragma once

#include "sessions/store/session.h"

/* Set row.pool_id, to the repository's newest pool or a new one. The caller saves the row. */
int pools_assign(struct store *store, struct session *session, struct error *err);

/* Give up the session's pool. Do it before the intent is settled, so that a crash leaks none. */
int pools_leave(struct store *store, struct session *session, struct error *err);

/* Delete the repository's pools that no session uses, and its package cache with the last. */
int pools_release(struct store *store, int64_t repo_id, struct error *err);
