/* A session whose repository is no longer where it was. */
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"
#include "db/repos.h"
#include "sessions/doctor/check.h"
#include "sessions/store/locks.h"
#include "sessions/store/reconcile.h"
#include "worktree/archive/commits.h"
#include "worktree/private/link.h"
#include "worktree/private/remote.h"

/* Unlike a path or a commit, this ref tells the session's repository from another clone of it. */
static bool holds(const char *common_dir, const struct workspace *space)
{
	auto_free char *ref = str_format("%sbase", space->durable);
	AUTO(git) host = { 0 };
	struct oid base;

	if (!common_dir || !fs_is_dir(AT_FDCWD, common_dir))
		return false;
	host = git_on_host(common_dir);
	return git_resolve(&host, ref, &base, NULL) == 0 && str_eq(base.hex, space->base_commit);
}

static int save_move(struct store *store, struct session *session, struct error *err)
{
	struct session_row *row = &session->row;

	if (reconcile_references(store, row, err) < 0)
		return -1;
	return session_enter(store, session, row->state, err);
}

/* The row comes last, so that an interrupted repair is found again. */
static int follow(struct store *store, struct session *session, const struct repo *repo,
		  struct error *err)
{
	struct session_row *row = &session->row;
	const struct workspace *space = &session->space;
	auto_free char *old_tree = str_dup(row->tree);
	AUTO(lock) lock = { 0 };

	if (space->linked)
		path_move(&row->link, row->host_git_dir, repo->common_dir);
	if (row->adopted)
		path_move(&row->tree, row->repo_path, repo->path);
	str_set(&row->host_git_dir, repo->common_dir);
	str_set(&row->repo_path, repo->path);
	session_locate(store, session);
	if (db_repo_ensure(&store->db, row->host_git_dir, row->repo_path, &row->repo_id, err) < 0 ||
	    lock_take(&lock, store, LOCK_REPO, row->repo_id, err) < 0)
		return -1;
	auto_free char *served =
		space->linked && row->state != STATE_REMOVED ? link_tree_of(space->link) : NULL;
	if ((str_eq(served, old_tree) && link_point_back(space, err) < 0) ||
	    db_begin(&store->db, err) < 0)
		return -1;
	return db_end(&store->db, save_move(store, session, err), err);
}

static void report_lost(struct checkup *checkup)
{
	const struct workspace *space = &checkup->session->space;
	long long id = checkup->session->row.id;
	struct finding *finding = checkup_found(
		checkup,
		fs_is_dir(AT_FDCWD, space->common_dir) ? "the repository at '%s' does not know it"
						       : "its repository '%s' has moved or is gone",
		checkup->session->row.repo_path);
	auto_free char *git_dir = text_shell_word(space->private_git_dir);

	if (checkup->session->row.state == STATE_REMOVED) {
		finding->detail = str_format(
			"If the repository has moved, run 'sessions doctor' there. If not, run "
			"'sessions restore %lld' in a clone that has the commit %s. Its files are "
			"in "
			"'%s' until 'sessions rm --purge %lld'.",
			id, space->base_commit, space->archive, id);
		return;
	}
	finding->detail = str_format(
		"If the repository has moved, run 'sessions doctor' there. If not, its files are "
		"in '%s', and this copies its commits into a new repository.",
		space->tree);
	finding->command = str_format(
		"git init -q rescued-%lld && git -C rescued-%lld fetch --update-shallow %s "
		"'+refs/*:refs/rescued/*' HEAD:refs/heads/rescued",
		id, id, git_dir);
}

static bool has_rewritten_base(const struct workspace *space)
{
	AUTO(refs) now = { 0 };

	return commits_list_refs(space, &now, NULL) == 0 && commits_were_rewritten(space, &now);
}

/* If only the refs were deleted, its next fetch or its restore makes them again. */
static bool lacks_only_refs(const struct session *session)
{
	const struct workspace *space = &session->space;
	auto_free char *served = space->linked ? link_tree_of(space->link) : NULL;
	bool usable = false;

	if (!fs_is_dir(AT_FDCWD, space->common_dir))
		return false;
	if (session->row.state == STATE_REMOVED)
		return commits_fit(space, space->common_dir) || has_rewritten_base(space);
	return space->linked ? str_eq(served, space->tree)
			     : remote_is_usable(space, &usable, NULL) == 0 && usable;
}

int check_repository(struct checkup *checkup, struct error *err)
{
	struct session *session = checkup->session;
	const struct repo *here = &checkup->scope.repo;

	if (holds(session->row.host_git_dir, &session->space) || lacks_only_refs(session))
		return 0;
	if (!holds(here->common_dir, &session->space)) {
		report_lost(checkup);
		return 0;
	}
	checkup_found(checkup, "its repository has moved from '%s' to '%s'", session->row.repo_path,
		      here->path);
	return checkup_may_repair(checkup, "Point the session there.")
		       ? follow(checkup->store, session, here, err)
		       : 0;
}
