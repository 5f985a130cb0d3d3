/*
 * Removes a session's tree, so that `restore` can bring all of it back. Whether a session may go is
 * decided before, in sessions/cleanup/decide.c. A removal passes through these states, and records
 * each one before it enters it:
 *
 *   ready     The tree is in place. We take the locks and check that it is still unprotected.
 *   removing  We rename the tree aside, check it a second time, save its commits and write the
 *             plan of what to delete. No file has been deleted. A refusal or a crash puts the
 *             tree back.
 *   deleting  We delete what the plan names, and rename the rest into the archive. After a crash,
 *             the next command finishes this.
 *   removed   Only the archive, the saved commits and the record are left.
 */
#include "sessions/lifecycle/remove.h"

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/trace.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/store/locks.h"
#include "sessions/store/measure.h"
#include "sessions/store/pools.h"
#include "sessions/work/direct.h"
#include "worktree/archive/archive.h"
#include "worktree/checkpoint/checkpoints.h"
#include "worktree/files/processes.h"
#include "worktree/files/size.h"
#include "worktree/inspect/unsaved.h"
#include "worktree/private/home_points.h"
#include "worktree/private/link.h"

static int refuse(struct removal *removal, enum removal_obstacle why, const char *detail,
		  struct error *err)
{
	removal->obstacle = why;
	return err_refuse(err, "%s", detail);
}

/* Under LOCK_CHANGE, which whoever pins or starts a session needs too. */
static int check_unprotected(struct store *store, struct session *session, struct removal *removal,
			     struct error *err)
{
	if (session_require_ready(session, err) < 0)
		return -1;
	if (session->row.pinned)
		return refuse(removal, OBSTACLE_PINNED, "it has just been pinned", err);
	auto_free char *locked = link_foreign_lock(&session->space);
	if (locked)
		return refuse(removal, OBSTACLE_PINNED, "`git worktree lock` has just taken it",
			      err);
	if (lock_is_held(store, LOCK_LIVE, session->row.id))
		return refuse(removal, OBSTACLE_ACTIVE, "it has just been started", err);
	return 0;
}

/* A branch of ours may go if proved merged, or if nothing was ever committed on it. */
static struct oid spent_branch(const struct session *session, const struct removal *removal)
{
	struct oid spent = removal->merged_branch;

	if (!oid_is_set(&spent))
		oid_parse(&spent, session->row.base_commit);
	return session->row.owns_branch ? spent : (struct oid){ 0 };
}

/* *bytes gets what deleting all of the session would free. */
static int check_again(struct session *session, struct removal *removal, int64_t *bytes,
		       struct error *err)
{
	const struct workspace *space = &session->space;
	auto_free char *aside = archive_aside_path(space);
	struct workspace_place place = { .tree = aside, .private_git_dir = space->private_git_dir };
	AUTO(snapshot) snapshot = { 0 };
	AUTO(tree_users) users = { 0 };
	auto_free char *unsaved = NULL;
	AUTO(tree_scan) scan = { 0 };
	AUTO(confined_git) confined = { 0 };

	removal->plan->scanned = proof_now();
	tree_users_scan(&users, ARGV(aside));
	auto_free char *user = tree_users_find(&users, aside);
	if (user)
		return refuse(removal, OBSTACLE_ACTIVE, user, err);
	removal->obstacle = OBSTACLE_UNREADABLE;
	if (confined_git_open(&confined, space, &place, SANDBOX_READ, err) < 0 ||
	    snapshot_take(&confined, &snapshot, err) < 0 ||
	    tree_scan_take(&confined, &scan, err) < 0 ||
	    unsaved_find(&confined, &scan, &unsaved, err) < 0)
		return confined_git_explain_stall(&confined, err);
	if (unsaved && !removal->force)
		return refuse(removal, OBSTACLE_UNCOMMITTED, unsaved, err);
	if (!oid_eq(&snapshot.head.oid, &removal->tip))
		return refuse(removal, OBSTACLE_NEW_COMMITS, "it has just been committed to", err);
	*bytes = archive_whole_bytes(space, aside, scan.bytes);
	struct archive_request request = { .scan = &scan,
					   .plan = removal->plan,
					   .snapshot = &snapshot,
					   .unsaved = unsaved,
					   .spent_branch = spent_branch(session, removal) };
	if (archive_prepare(&confined, &request, err) < 0)
		return -1;
	drop_plan_shrink(removal->plan);
	return 0;
}

static void note_freed(const struct session *session, int64_t before, struct removal *removal)
{
	removal->archived_bytes = session->row.size_bytes;
	removal->freed_bytes = before > session->own_bytes ? before - session->own_bytes : 0;
}

static int retire(struct store *store, struct session *session, struct removal *removal,
		  struct error *err)
{
	if (session_measure(store, session, err) < 0)
		return -1;
	int64_t before = session->own_bytes;
	session->row.removed_at = time(NULL);
	str_set(&session->row.removal_reason, "retired");
	if (direct_retire(store, session, removal->plan, err) < 0)
		return -1;
	note_freed(session, before, removal);
	return 0;
}

int session_remove(struct store *store, struct session *session, struct removal *removal,
		   struct error *err)
{
	TRACE_STEP();
	auto_error stuck = { 0 };
	AUTO(lock) change = { 0 };
	AUTO(lock) sync = { 0 };
	int64_t before = 0;

	removal->obstacle = OBSTACLE_UNREADABLE;
	if (session_lock(&change, store, session, err) < 0 ||
	    check_unprotected(store, session, removal, err) < 0 ||
	    lock_take(&sync, store, LOCK_SYNC, session->row.id, err) < 0)
		return -1;
	drop_plan_free(removal->plan);
	home_points_clear(&session->space);
	if (session->space.direct)
		return retire(store, session, removal, err);
	if (session_enter(store, session, STATE_REMOVING, err) < 0)
		return -1;
	session->row.removed_at = time(NULL);
	str_set(&session->row.removal_reason, removal->reason);
	if (archive_set_aside(&session->space, err) < 0 ||
	    check_again(session, removal, &before, err) < 0 ||
	    session_enter(store, session, STATE_DELETING, err) < 0) {
		if (session_remove_undo(store, session, &stuck) < 0)
			store_note(store, "The next command will put the tree back: %s",
				   stuck.message);
		return -1;
	}
	if (session_remove_finish(store, session, removal->checkouts, err) < 0)
		return err_hint(err,
				"Nothing is lost, and the next command will finish the removal.");
	note_freed(session, before, removal);
	return 0;
}

int session_remove_undo(struct store *store, struct session *session, struct error *err)
{
	if (archive_put_back(&session->space, err) < 0)
		return -1;
	session->row.removed_at = 0;
	str_set(&session->row.removal_reason, NULL);
	return session_enter(store, session, STATE_READY, err);
}

static int leave_repository(struct store *store, struct session *session, struct checkouts *known,
			    struct error *err)
{
	AUTO(lock) repo = { 0 };

	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    archive_unlink(&session->space, known, err) < 0)
		return -1;
	return pools_leave(store, session, err);
}

/* If that fails, they only take more room. */
static void put_checkpoints_away(struct store *store, const struct session *session)
{
	auto_free char *vault = path_join(session->space.dir, VAULT);

	if (!fs_exists(AT_FDCWD, vault))
		return;
	checkpoints_put_away(&session->space,
			     str_in(session->row.removal_reason, ARGV("merged", "landed")), NULL);
	db_session_set_checkpoint_bytes(&store->db, session->row.id, size_unshared(AT_FDCWD, vault),
					NULL);
}

int session_remove_finish(struct store *store, struct session *session, struct checkouts *known,
			  struct error *err)
{
	put_checkpoints_away(store, session);
	if (archive_files(&session->space, err) < 0 ||
	    leave_repository(store, session, known, err) < 0 ||
	    session_measure(store, session, err) < 0)
		return -1;
	return session_enter(store, session, STATE_REMOVED, err);
}
