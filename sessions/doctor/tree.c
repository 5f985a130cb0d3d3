/* A session's tree: one that has been deleted, and the checkout of a direct session. */
#include "base/fs.h"
#include "base/str.h"
#include "sessions/doctor/check.h"
#include "sessions/lifecycle/remove.h"
#include "sessions/work/sync.h"
#include "worktree/private/direct.h"
#include "worktree/private/link.h"

/*
 * A tree that was deleted by hand. It is checked out again and then removed in the usual way, which
 * is the one path that is known to save every commit, stash and staged change.
 */

static int check_out_again(const struct store *store, const struct session *session,
			   struct oid *tip, struct error *err)
{
	const struct workspace *space = &session->space;
	AUTO(snapshot) snapshot = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (fs_mkdirs(AT_FDCWD, space->tree, 0777, err) < 0 || link_point_tree(space, err) < 0 ||
	    confined_git_open(&confined, space, NULL, SANDBOX_WRITE, err) < 0 ||
	    session_snapshot(store, session, &confined, &snapshot, err) < 0)
		return -1;
	*tip = snapshot.head.oid;
	return git_run(&confined.git, err, .args = ARGV("checkout-index", "--all", "-u"),
		       .timeout_ms = PROC_NO_TIMEOUT);
}

int check_tree_deleted(struct checkup *checkup, struct error *err)
{
	struct session *session = checkup->session;
	AUTO(drop_plan) plan = { 0 };
	struct removal removal = { .force = true, .reason = "deleted", .plan = &plan };
	bool pinned = session->row.pinned;

	if (fs_exists(AT_FDCWD, session->space.tree))
		return 0;
	struct finding *finding =
		checkup_found(checkup, "its tree '%s' has been deleted", session->space.tree);
	if (!checkup_may_repair(
		    checkup,
		    pinned ? "Check it out again, since it is pinned."
			   : "Save its commits and staged changes, and mark it as removed."))
		return 0;
	if (check_out_again(checkup->store, session, &removal.tip, err) < 0)
		return -1;
	if (pinned)
		return 0;
	if (session_remove(checkup->store, session, &removal, err) < 0)
		return -1;
	finding->command = str_format("sessions restore %lld", (long long)session->row.id);
	return 0;
}

/* The checkout that a direct session works in. */

int check_checkout(struct checkup *checkup, UNUSED struct error *err)
{
	const struct session *session = checkup->session;
	auto_error fault = { 0 };

	if (direct_check(&session->space, &fault) < 0)
		finding_advise(
			checkup_found(checkup, "%s", fault.message),
			"Put the checkout back, or let the session go, which touches no checkout.",
			str_format("sessions rm %lld", (long long)session->row.id));
	return 0;
}
