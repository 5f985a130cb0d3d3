#include "sessions/lifecycle/restore.h"

#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/lifecycle/start.h"
#include "sessions/store/disk.h"
#include "sessions/store/durable.h"
#include "sessions/store/measure.h"
#include "sessions/store/pools.h"
#include "sessions/store/reconcile.h"
#include "sessions/work/direct.h"
#include "sessions/work/sync.h"
#include "worktree/archive/commits.h"
#include "worktree/archive/rebuild.h"
#include "worktree/checkout/written.h"

static int check_restorable(struct store *store, const struct session *session, const char *name,
			    struct error *err)
{
	const struct session_row *row = &session->row;

	if (row->state != STATE_REMOVED)
		return err_set(err, "it has not been removed; its tree is at '%s'", row->tree);
	if (!row->adopted && store_check_unmoved(store, row->id, row->tree, err) < 0)
		return -1;
	if (!fs_is_dir(AT_FDCWD, row->host_git_dir)) {
		error_set(err, ERROR_FAILURE, "its repository '%s' has moved or is gone",
			  row->host_git_dir);
		return err_hint(err, "Run this in a clone that has the commit %s.",
				row->base_commit);
	}
	if (start_check_name_free(store, row->repo_id, name, err) < 0)
		return err_hint(err, "Give it another: sessions restore %lld --as NEW-NAME",
				(long long)row->id);
	if (session->space.direct)
		return 0;
	rmdir(row->tree);
	if (fs_exists(AT_FDCWD, row->tree))
		return err_set(err, "something else is at '%s': move that away first", row->tree);
	return 0;
}

static int record_intent(struct store *store, struct session *session, const char *name,
			 struct error *err)
{
	if (pools_assign(store, session, err) < 0)
		return -1;
	str_set(&session->row.name, name);
	return session_enter(store, session, STATE_RESTORING, err);
}

static int follow_commits(struct store *store, struct session *session, struct error *err)
{
	auto_free char *old_packs = path_join(session->space.dir, REWRITTEN_OLD_PACKS);
	struct commits_found found = { 0 };

	if (rebuild_commits(&session->space, &found, err) < 0)
		return -1;
	if (found.displaced)
		store_note(store,
			   "%s held other commits than the archive, as in an older copy of the "
			   "repository. The archive's are back, and the others stay under kept/ "
			   "there.",
			   session->space.durable);
	if (!oid_is_set(&found.new_base))
		return 0;
	store_note(store,
		   "The repository's history has been rewritten, so '%s' comes back on the "
		   "rewritten commits, without its reflogs.",
		   session->row.name);
	if (fs_exists(AT_FDCWD, old_packs))
		store_note(store,
			   "Its old commits stay in '%s' until you delete that; `git "
			   "unpack-objects` reads them.",
			   old_packs);
	str_set(&session->row.base_commit, found.new_base.hex);
	return session_enter(store, session, STATE_RESTORING, err);
}

static int register_with_host(struct store *store, struct session *session, const char *name,
			      struct error *err)
{
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    check_restorable(store, session, name, err) < 0 || db_begin(&store->db, err) < 0)
		return -1;
	if (db_end(&store->db, record_intent(store, session, name, err), err) < 0) {
		session->row.state = STATE_REMOVED;
		return -1;
	}
	if (follow_commits(store, session, err) < 0 || rebuild_link(&session->space, err) < 0)
		return -1;
	str_set(&session->row.link, session->space.link);
	return 0;
}

/* That spares a walk of the tree, which is left to whoever next wants the exact size. */
static int estimate_size(struct store *store, struct session *session, int64_t added,
			 struct error *err)
{
	if (session_store_size(store, session, session->row.size_bytes + added, err) < 0)
		return -1;
	return db_session_touch(&store->db, session->row.id, err);
}

/* `added` is what has been written to the archive's tree, or 0 if that is not known. */
static int become_ready(struct store *store, struct session *session, int64_t added,
			struct error *err)
{
	if (db_session_set_run(&store->db, session->row.id, RUN_NONE, 0, err) < 0 ||
	    (added ? estimate_size(store, session, added, err)
		   : session_measure(store, session, err)) < 0 ||
	    durable_begin(store, session, TREE_WRITTEN, err) < 0)
		return -1;
	session->row.removed_at = 0;
	str_set(&session->row.removal_reason, NULL);
	if (session_enter(store, session, STATE_READY, err) < 0)
		return -1;
	return session_load(store, session->row.id, session, err);
}

/* One step, so there is no intent to record. */
static int reopen_direct(struct store *store, struct session *session, const char *name,
			 struct error *err)
{
	AUTO(lock) repo = { 0 };
	int64_t owner = 0;

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    check_restorable(store, session, name, err) < 0 ||
	    scope_session_at(store, session->row.tree, &owner, err) < 0)
		return -1;
	if (owner)
		return err_set(err, "its checkout now belongs to session %lld", (long long)owner);
	str_set(&session->row.name, name);
	return direct_prepare(session, err) < 0 ? -1 : become_ready(store, session, 0, err);
}

static bool may_move_to(const struct session *session, const struct repo *here)
{
	return session->row.state == STATE_REMOVED && here->common_dir &&
	       !fs_exists(AT_FDCWD, session->row.host_git_dir) &&
	       commits_fit(&session->space, here->common_dir);
}

static int save_repository(struct store *store, struct session *session, struct error *err)
{
	if (reconcile_references(store, &session->row, err) < 0)
		return -1;
	return session_enter(store, session, STATE_REMOVED, err);
}

static int move_to(struct store *store, struct session *session, const struct repo *here,
		   struct error *err)
{
	store_note(store, "Its repository '%s' is gone, so '%s' now belongs to '%s'.",
		   session->row.repo_path, session->row.name, here->path);
	str_set(&session->row.host_git_dir, here->common_dir);
	str_set(&session->row.repo_path, here->path);
	if (db_begin(&store->db, err) < 0)
		return -1;
	return db_end(&store->db, save_repository(store, session, err), err);
}

bool restore_find_homeless(struct store *store, const struct repo *here, const char *name,
			   struct session *session)
{
	AUTO(sessions) named = { 0 };
	const struct session *best = NULL;

	sessions_load(store, &(struct session_filter){ .name = name }, &named, NULL);
	VEC_EACH(other, &named)
		if (may_move_to(other, here) &&
		    (!best || other->row.removed_at >= best->row.removed_at))
			best = other;
	return best && session_load(store, best->row.id, session, NULL) == 0;
}

static void note_paths(const struct store *store, const char *what, const struct strv *paths)
{
	if (paths->len)
		store_note(store, "%s: %s%s", what, paths->items[0],
			   paths->len > 1 ? " and more" : "");
}

int session_restore(struct store *store, struct session *session, const struct repo *here,
		    const char *name, struct error *err)
{
	AUTO(rebuilt) rebuilt = { 0 };
	auto_error trouble = { 0 };
	AUTO(lock) change = { 0 };

	reserve_fill(&store->reserve);
	if (session_lock(&change, store, session, err) < 0 ||
	    (may_move_to(session, here) && move_to(store, session, here, err) < 0))
		return -1;
	auto_free char *old_name = str_dup(session->row.name);
	if (session->space.direct)
		return reopen_direct(store, session, str_or(name, old_name), err) < 0
			       ? err_wrap(err, "cannot restore session '%s'", old_name)
			       : 0;
	bool removed = session->row.state == STATE_REMOVED;
	if (register_with_host(store, session, str_or(name, old_name), err) < 0 ||
	    rebuild_content(&session->space, &rebuilt, err) < 0 ||
	    session_enter(store, session, STATE_PLACING, err) < 0) {
		disk_explain(store->root, err);
		if (removed && session->row.state == STATE_RESTORING &&
		    session_restore_undo(store, session, &trouble) < 0)
			store_note(store, "The next command will finish tidying up: %s",
				   trouble.message);
		return err_wrap(err, "cannot restore session '%s'", old_name);
	}
	if (rebuild_place(&session->space, err) < 0 ||
	    become_ready(store, session, rebuilt.bytes, err) < 0)
		return err_wrap(err, "cannot restore session '%s'", old_name);
	note_paths(store, "Not copied again, since your checkout no longer has it", &rebuilt.lost);
	note_paths(store, "Copied again as your checkout has it today", &rebuilt.copied);
	if (session_sync(store, session, &trouble) < 0)
		store_note(store, "%s", trouble.message);
	return 0;
}

int session_restore_undo(struct store *store, struct session *session, struct error *err)
{
	AUTO(lock) repo = { 0 };

	reserve_borrow(&store->reserve);
	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    rebuild_abandon(&session->space, err) < 0 || pools_leave(store, session, err) < 0)
		return -1;
	return session_enter(store, session, STATE_REMOVED, err);
}

int session_restore_finish(struct store *store, struct session *session, struct error *err)
{
	/* It may have been a power cut that interrupted the restore. */
	if (rebuild_place(&session->space, err) < 0 ||
	    written_mend(&session->space, &(size_t){ 0 }, err) < 0)
		return -1;
	return become_ready(store, session, 0, err);
}
