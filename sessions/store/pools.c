#include "sessions/store/pools.h"

#include "base/erase.h"
#include "base/fs.h"
#include "db/repos.h"
#include "sessions/store/orphans.h"
#include "sessions/store/package_cache.h"
#include "worktree/private/pool.h"

int pools_assign(struct store *store, struct session *session, struct error *err)
{
	struct session_row *row = &session->row;

	if (db_pool_newest(&store->db, row->repo_id, &row->pool_id, err) < 0)
		return -1;
	/* Caches go by the repository's id, which a lost database may have given to another. */
	if (!row->pool_id && cache_release(store, row->repo_id, err) < 0)
		return -1;
	auto_free char *newest = store_pool_dir(store, row->pool_id);
	if (row->pool_id && !pool_is_outgrown(newest, row->host_git_dir))
		return 0;
	/* A folder without a row may serve sessions that the database has lost. */
	for (;;) {
		if (db_pool_add(&store->db, row->repo_id, &row->pool_id, err) < 0)
			return -1;
		auto_free char *fresh = store_pool_dir(store, row->pool_id);
		if (!fs_exists(AT_FDCWD, fresh))
			return 0;
		if (db_pool_delete(&store->db, row->pool_id, err) < 0)
			return -1;
	}
}

/* A pool that is left has a session, so the sessions need not be looked through. */
static int release_cache(struct store *store, int64_t repo_id, struct error *err)
{
	int64_t left = 0;

	if (db_pool_newest(&store->db, repo_id, &left, err) < 0)
		return -1;
	return left ? 0 : cache_release(store, repo_id, err);
}

int pools_release(struct store *store, int64_t repo_id, struct error *err)
{
	for (;;) {
		int64_t id = 0;

		if (db_pool_unused(&store->db, repo_id, &id, err) < 0)
			return -1;
		if (!id)
			return release_cache(store, repo_id, err);
		auto_free char *dir = store_pool_dir(store, id);
		if ((!orphans_use_pool(store, id) && erase(AT_FDCWD, dir, err) < 0) ||
		    db_pool_delete(&store->db, id, err) < 0)
			return -1;
	}
}

int pools_leave(struct store *store, struct session *session, struct error *err)
{
	session->row.pool_id = 0;
	if (session_enter(store, session, session->row.state, err) < 0)
		return -1;
	return pools_release(store, session->row.repo_id, err);
}
