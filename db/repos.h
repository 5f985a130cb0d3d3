/* Repositories and their object pools. An id of 0 means that there is none. */
#pragma once

#include "db/db.h"

int db_repo_find(struct db *db, const char *git_dir, int64_t *id, struct error *err);
int db_repo_ensure(struct db *db, const char *git_dir, const char *path, int64_t *id,
		   struct error *err);

int db_pool_newest(struct db *db, int64_t repo_id, int64_t *id, struct error *err);
int db_pool_add(struct db *db, int64_t repo_id, int64_t *id, struct error *err);
/* Give the pool a row, if it has lost its own, and make it this repository's. */
int db_pool_ensure(struct db *db, int64_t repo_id, int64_t id, struct error *err);
int db_pool_is_known(struct db *db, int64_t id, bool *known, struct error *err);
/* One of the repository's pools that no session uses. */
int db_pool_unused(struct db *db, int64_t repo_id, int64_t *id, struct error *err);
int db_pool_delete(struct db *db, int64_t id, struct error *err);
