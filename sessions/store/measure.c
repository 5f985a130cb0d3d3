#include "sessions/store/measure.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "worktree/files/size.h"
#include "worktree/private/submodule.h"

static int64_t bytes_of(struct size_meter *meter, const char *path)
{
	struct size size = { 0 };

	size_measure(meter, AT_FDCWD, path, NULL, &size);
	return size.total;
}

static bool has_tree(const struct session *session)
{
	return session->row.state != STATE_REMOVED && !session->space.direct;
}

static void add_up(const struct workspace *space, struct size_meter *meter, struct size tree,
		   struct usage *usage)
{
	auto_free char *submodules = path_join(space->dir, SUBMODULES);

	*usage = (struct usage){ .tree = tree.total - tree.caches, .caches = tree.caches };
	usage->git = bytes_of(meter, space->private_git_dir) + bytes_of(meter, submodules);
	usage->home = bytes_of(meter, space->home);
	usage->temp = bytes_of(meter, space->tmp);
	usage->archive = bytes_of(meter, space->archive);
	usage->total = tree.total + usage->git + usage->home + usage->temp + usage->archive;
	usage->own = usage->total - meter->linked_elsewhere;
}

void session_usage(const struct session *session, const struct strv *caches, struct usage *usage)
{
	AUTO(size_meter) meter = { 0 };
	struct size tree = { 0 };

	if (has_tree(session))
		size_measure(&meter, AT_FDCWD, session->space.tree, caches, &tree);
	add_up(&session->space, &meter, tree, usage);
}

static bool measure_tracked(const struct workspace *space, struct size_meter *meter,
			    struct size *tree)
{
	auto_close int git_dir = fs_open_dir(AT_FDCWD, space->private_git_dir, NULL);
	AUTO(index) index = { 0 };

	return git_dir >= 0 &&
	       index_read(&index, git_dir, strlen(space->base_commit) / 2, NULL) == 0 &&
	       size_measure_tracked(meter, space->tree, &index, tree);
}

bool session_usage_cacheless(const struct session *session, struct usage *usage)
{
	AUTO(size_meter) meter = { 0 };
	struct size tree = { 0 };

	if (has_tree(session) && !measure_tracked(&session->space, &meter, &tree))
		return false;
	add_up(&session->space, &meter, tree, usage);
	return true;
}

void session_usage_beside(const struct session *session, int64_t tree_bytes, struct usage *usage)
{
	AUTO(size_meter) meter = { 0 };

	add_up(&session->space, &meter, (struct size){ .total = tree_bytes }, usage);
}

int64_t session_record_bytes(const struct session *session)
{
	const struct workspace *space = &session->space;
	const char *const *parts =
		ARGV(space->private_git_dir, space->home, space->tmp, space->archive);
	auto_close int dir = fs_open_dir(AT_FDCWD, space->dir, NULL);
	auto_strv names = { 0 };
	int64_t total = size_of_entry(space->dir);

	if (dir >= 0)
		fs_list(dir, &names, NULL);
	VEC_EACH(name, &names) {
		auto_free char *path = path_join(space->dir, *name);

		if (path_within(space->tree, path))
			total += size_of_entry(path);
		else if (!str_in(path, parts) && !str_eq(*name, SUBMODULES))
			total += size_unshared(dir, *name);
	}
	return total;
}

int64_t session_own_bytes(const struct session *session)
{
	struct usage usage;

	session_usage(session, NULL, &usage);
	return usage.own + session_record_bytes(session);
}

int session_store_size(struct store *store, struct session *session, int64_t bytes,
		       struct error *err)
{
	session->row.size_bytes = bytes;
	session->row.size_is_stale = false;
	session->row.size_checked_at = time(NULL);
	return db_session_set_size(&store->db, session->row.id, bytes, session->row.size_checked_at,
				   err);
}

int session_measure(struct store *store, struct session *session, struct error *err)
{
	TRACE_STEP();
	struct usage usage;

	session_usage(session, NULL, &usage);
	session->own_bytes = usage.own;
	return session_store_size(store, session, usage.total, err);
}

void sessions_measure_stale(struct store *store, struct sessions *list, measure_progress *progress)
{
	VEC_EACH(session, list) {
		if (!session->row.size_is_stale || session->row.state != STATE_READY)
			continue;
		if (progress)
			progress("Measuring", session->row.name, (size_t)(session - list->items),
				 list->len);
		session_measure(store, session, NULL);
	}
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
