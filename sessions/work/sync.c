#include "sessions/work/sync.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/walk.h"
#include "sessions/store/locks.h"
#include "sessions/work/direct.h"
#include "worktree/private/copied_refs.h"
#include "worktree/private/lfs.h"
#include "worktree/private/remote.h"
#include "worktree/private/snapshot.h"
#include "worktree/private/sparse.h"
#include "worktree/submodule/exchange.h"
#include "worktree/sync/fetch.h"
#include "worktree/sync/publish.h"
#include "worktree/sync/stale_locks.h"
#include "worktree/sync/sync_base.h"
#include "worktree/sync/sync_fingerprint.h"

enum { MAX_WATCHED_FOLDERS = 256 };

static int save(const struct confined_git *confined, const struct snapshot *snapshot,
		struct error *err)
{
	return lfs_save(confined, err) < 0 ? -1 : fetch_save(confined, snapshot, NULL, err);
}

static int exchange(const struct confined_git *confined, struct snapshot *snapshot,
		    struct error *err)
{
	bool took_in = false;

	if (snapshot_take(confined, snapshot, err) < 0)
		return -1;
	if (!confined->space->linked)
		return 0;
	if (save(confined, snapshot, err) < 0 || publish(confined, snapshot, &took_in, err) < 0)
		return -1;
	if (!took_in)
		return 0;
	return snapshot_take(confined, snapshot, err) < 0
		       ? -1
		       : fetch_save(confined, snapshot, NULL, err);
}

int session_snapshot(const struct store *store, const struct session *session,
		     const struct confined_git *confined, struct snapshot *snapshot,
		     struct error *err)
{
	AUTO(lock) lock = { 0 };

	if (lock_take(&lock, store, LOCK_SYNC, session->row.id, err) < 0 ||
	    exchange(confined, snapshot, err) < 0 ||
	    exchange_submodules(&session->space, EXCHANGE_SYNC, err) < 0)
		return -1;
	return session->row.adopted ? sparse_follow_host(confined, NULL, err) : 0;
}

/* `confined` stays closed if nothing has moved. */
static int exchange_if_moved(const struct workspace *space, struct confined_git *confined,
			     struct error *err)
{
	AUTO(snapshot) snapshot = { 0 };
	struct workspace_place place = workspace_usual_place(space);
	AUTO(sync_fingerprint) fingerprint = { .half = SYNC_EXCHANGE };

	sync_fingerprint_take(space, &fingerprint);
	if (sync_fingerprint_is_recorded(space, &fingerprint))
		return workspace_check(space, &place, err);
	sync_fingerprint_record(space, &(struct sync_fingerprint){ .half = SYNC_FOLLOW });
	if (confined_git_open(confined, space, NULL, SANDBOX_READ, err) < 0)
		return -1;
	/* Again, since what was too new to be trusted has had time to settle. */
	sync_fingerprint_take(space, &fingerprint);
	if (exchange(confined, &snapshot, err) < 0)
		return -1;
	sync_fingerprint_record(space, &fingerprint);
	return 0;
}

static int sync_if_moved(const struct workspace *space, struct error *err)
{
	AUTO(sync_fingerprint) fingerprint = { .half = SYNC_FOLLOW };
	AUTO(confined_git) confined = { 0 };

	if (exchange_if_moved(space, &confined, err) < 0)
		return -1;
	sync_fingerprint_take(space, &fingerprint);
	if (sync_fingerprint_is_recorded(space, &fingerprint))
		return 0;
	if ((copied_refs_are_current(space) ? copied_refs_bring_objects(space, err)
					    : copied_refs_advance(space, &confined, err)) < 0)
		return -1;
	sync_fingerprint_record(space, &fingerprint);
	return 0;
}

void session_note_in_step(const struct session *session)
{
	AUTO(sync_fingerprint) fingerprint = { .half = SYNC_EXCHANGE };

	sync_fingerprint_take(&session->space, &fingerprint);
	sync_fingerprint_record(&session->space, &fingerprint);
}

/* Submodules first, so that the host has what a published commit points to. */
static int sync_all(const struct workspace *space, struct error *err)
{
	auto_error failure = { 0 };

	exchange_submodules(space, EXCHANGE_SYNC, &failure);
	if (sync_if_moved(space, err) < 0)
		return -1;
	return failure.message ? err_set(err, "%s", failure.message) : 0;
}

int session_sync(const struct store *store, const struct session *session, struct error *err)
{
	TRACE_STEP();
	AUTO(lock) lock = { 0 };

	if (session->space.direct)
		return 0;
	if (lock_take(&lock, store, LOCK_SYNC, session->row.id, err) < 0 ||
	    sync_all(&session->space, err) < 0)
		return err_wrap(err, "cannot exchange commits with session '%s'",
				session->row.name);
	return 0;
}

void session_clear_locks(const struct store *store, const struct session *session)
{
	AUTO(lock) lock = { 0 };

	if (!session->space.direct &&
	    lock_take(&lock, store, LOCK_SYNC, session->row.id, NULL) == 0)
		stale_locks_of_session(&session->space, true, NULL);
}

char *session_sync_hold(const struct session *session)
{
	char *hold = sync_base_hold(&session->space);

	return hold ? hold : exchange_submodule_hold(&session->space);
}

char *session_sync_refusals(const struct session *session)
{
	AUTO(oids) refused = { 0 };

	refused_load(&session->space, &refused);
	if (!refused.len)
		return NULL;
	return str_format("the repository refused the malformed commit %.12s%s, which only a "
			  "reflog holds: '%s' and its archive keep the only copy",
			  refused.items->hex, refused.len > 1 ? " and more" : "",
			  session->row.name);
}

bool session_fetch_is_due(const struct session *session, const struct snapshot *snapshot)
{
	return fetch_is_due(&session->space, snapshot) ||
	       exchange_submodule_is_due(&session->space);
}

struct folder_list {
	struct walker walker;
	const char *root;
	struct strv *paths;
};

static enum walk_step add_folder(struct walker *self, const struct walk_entry *entry,
				 UNUSED struct error *err)
{
	struct folder_list *list = CONTAINER_OF(self, struct folder_list, walker);

	if (!S_ISDIR(entry->stat.stx_mode) || list->paths->len >= MAX_WATCHED_FOLDERS)
		return WALK_SKIP;
	strv_add_owned(list->paths, path_join(list->root, entry->path));
	return WALK_ON;
}

static void add_folders(const char *git_dir, const char *const *names, struct strv *paths)
{
	auto_close int top = fs_open_dir(AT_FDCWD, git_dir, NULL);

	strv_add(paths, git_dir);
	for (; *names; names++) {
		auto_free char *root = path_join(git_dir, *names);
		auto_close int dir = fs_open_beneath(top, *names, O_DIRECTORY, NULL);
		struct folder_list list = { .walker.visit = add_folder,
					    .root = root,
					    .paths = paths };

		if (dir < 0)
			continue;
		strv_add(paths, root);
		walk(dir, &list.walker, NULL);
	}
}

static void add_sync_paths(const struct workspace *space, bool published, struct strv *urgent,
			   struct strv *relaxed)
{
	if (published) {
		add_folders(space->link, ARGV("reftable"), urgent);
		add_folders(space->private_git_dir, ARGV("refs/heads", "refs/tags"), urgent);
	}
	add_folders(space->common_dir,
		    ARGV("reftable", "refs/heads", "refs/tags", "refs/remotes", "objects/pack",
			 "lfs/tmp", "lfs/incomplete"),
		    relaxed);
}

void session_sync_paths(const struct session *session, struct strv *urgent, struct strv *relaxed)
{
	const struct workspace *space = &session->space;
	AUTO(submodules) submodules = { 0 };

	if (space->direct)
		return;
	add_sync_paths(space, space->linked, urgent, relaxed);
	submodules_load(space, &submodules, NULL);
	VEC_EACH(submodule, &submodules)
		SIDE_EACH(side, submodule)
			add_sync_paths(side, space->linked, urgent, relaxed);
}

int session_fetch(const struct store *store, const struct session *session, struct refs *mirrored,
		  struct error *err)
{
	TRACE_STEP();
	AUTO(snapshot) snapshot = { 0 };
	AUTO(lock) lock = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (direct_refuse(session, "fetch", err) < 0)
		return -1;
	if (lock_take(&lock, store, LOCK_SYNC, session->row.id, err) < 0 ||
	    confined_git_open(&confined, &session->space, NULL, SANDBOX_READ, err) < 0 ||
	    exchange(&confined, &snapshot, err) < 0 ||
	    (!session->space.linked && save(&confined, &snapshot, err) < 0) ||
	    fetch_mirror(&session->space, &snapshot, mirrored, err) < 0 ||
	    exchange_submodules(&session->space, EXCHANGE_FETCH, err) < 0)
		return err_wrap(err, "cannot fetch session '%s'", session->row.name);
	return 0;
}

int session_save_commits(const struct store *store, const struct session *session,
			 struct error *err)
{
	AUTO(refs) mirrored = { 0 };

	if (session_sync(store, session, err) < 0)
		return -1;
	return session->space.linked ? 0 : session_fetch(store, session, &mirrored, err);
}

int session_serve_fetch(const struct session *session, struct error *err)
{
	if (session_require_ready(session, err) < 0 || direct_refuse(session, "fetch", err) < 0)
		return -1;
	return remote_serve(&session->space, err);
}
