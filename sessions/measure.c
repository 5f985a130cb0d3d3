#include "sessions/measure.h"

#include <fcntl.h>

#include "base/str.h"
#include "worktree/size.h"

static int64_t bytes_of(struct size_meter *meter, const char *path)
{
	struct size size = { 0 };

	size_measure(meter, AT_FDCWD, path, NULL, &size);
	return size.total;
}

void session_usage(const struct session *session, const struct strv *caches, struct usage *usage)
{
	const struct workspace *space = &session->space;
	AUTO(size_meter) meter = { 0 };
	struct size tree = { 0 };

	if (session->row.state != STATE_REMOVED && !space->direct)
		size_measure(&meter, AT_FDCWD, space->tree, caches, &tree);
	*usage = (struct usage){ .tree = tree.total - tree.caches, .caches = tree.caches };
	usage->git = bytes_of(&meter, space->git_dir);
	usage->home = bytes_of(&meter, space->home);
	usage->temp = bytes_of(&meter, space->tmp);
	usage->archive = bytes_of(&meter, space->archive);
	usage->total = tree.total + usage->git + usage->home + usage->temp + usage->archive;
}

int session_store_size(struct store *store, struct session *session, int64_t bytes,
		       struct error *err)
{
	session->row.size_bytes = bytes;
	session->row.size_checked_at = time(NULL);
	return db_session_set_size(&store->db, session->row.id, bytes, session->row.size_checked_at,
				   err);
}

int session_measure(struct store *store, struct session *session, struct error *err)
{
	struct usage usage;

	session_usage(session, NULL, &usage);
	return session_store_size(store, session, usage.total, err);
}

int64_t sessions_pool_bytes(const struct sessions *list)
{
	auto_strv pools = { 0 };
	int64_t total = 0;

	VEC_EACH(session, list)
		if (session->row.pool_id)
			strv_add(&pools, session->space.pool);
	strv_sort(&pools);
	VEC_EACH(pool, &pools)
		total += size_unshared(AT_FDCWD, *pool);
	return total;
}
