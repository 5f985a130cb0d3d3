/* Session folders that have no row. Their row backups can restore it, so none is garbage. */
#pragma once

#include "sessions/store/session.h"

int orphans_find(struct store *store, struct store_ids *ids, struct error *err);

/* Whether any session's folder borrows from this pool, whatever the rows say. In doubt, yes. */
bool orphans_use_pool(struct store *store, int64_t pool_id);

/* Read the folder's row backup into a zeroed session, and check that it is this folder's. */
int orphan_read(const struct store *store, int64_t id, struct session *session, struct error *err);

/*
 * Give the folder its row again, under another name if its own has been taken. It may come back
 * as an intent, for store_recover to settle.
 */
int orphan_take_back(struct store *store, int64_t id, struct session *session, struct error *err);
