/* What ties a tree to its git directory: its .git file, and git's record of the worktree. */
#include <time.h>

#include "base/erase.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/doctor/check.h"
#include "sessions/store/locks.h"
#include "worktree/private/link.h"
#include "worktree/private/submodule.h"
#include "worktree/sync/sync_base.h"

enum { GIT_FILE_LIMIT = 1024 * 1024 };

int check_tree_moved(struct checkup *checkup, UNUSED struct error *err)
{
	struct session *session = checkup->session;
	const struct workspace *space = &session->space;
	auto_free char *served = space->linked ? link_tree_of(space->link) : NULL;
	auto_free char *link = served ? link_git_dir_of(served) : NULL;
	auto_free char *parent = path_dirname(space->tree);
	auto_free char *locked = link_foreign_lock(space);

	if (fs_exists(AT_FDCWD, space->tree))
		return 0;
	/* Git may have given the record's name to a new worktree, which only a person can tell. */
	if (str_eq(link, space->link)) {
		auto_free char *detail = str_format(
			"If it is the same tree, move it back to '%s' with `git worktree move`.",
			space->tree);

		finding_advise(
			checkup_found(checkup, "its tree is gone, and git has it at '%s'", served),
			detail, NULL);
	} else if (locked || (session->row.adopted && !fs_is_dir(AT_FDCWD, parent))) {
		finding_advise(checkup_found(checkup, "its tree '%s' is out of reach", space->tree),
			       locked ? "It is locked, as for a disk that is not mounted. If it "
					"was deleted, `git worktree unlock` it and try again."
				      : "Its disk may not be mounted. If it was deleted, make the "
					"folder above it and try again.",
			       NULL);
	}
	return 0;
}

/* On its old branch if that is free, so that commits made there since are taken in. */
static int attach(const struct workspace *space, const char *branch, struct error *err)
{
	auto_free char *user = NULL;
	AUTO(git) host = git_on_host_side(space->common_dir, space->link);
	struct oid tip = { 0 };

	if (branch && (git_resolve(&host, branch, &tip, err) < 0 ||
		       link_checked_out_at(&host, branch, &user, err) < 0))
		return -1;
	if (oid_is_set(&tip) && !user && head_attach(&host, branch, "sessions: repair", err) < 0)
		return -1;
	return git_run(&host, err, .args = ARGV("read-tree", "HEAD"));
}

/* Git adds a worktree only at an empty place, so it is made at one and then pointed at the tree. */
static int record_again(struct store *store, struct session *session, struct error *err)
{
	auto_free char *scratch = path_join(session->space.dir, "relink");
	auto_free char *place = path_join(scratch, session->row.name);
	struct workspace stand_in = session->space;
	AUTO(sync_base) agreed = { 0 };
	AUTO(lock) repo = { 0 };

	stand_in.tree = place;
	stand_in.link = NULL;
	if (lock_take(&repo, store, LOCK_REPO, session->row.repo_id, err) < 0 ||
	    sync_base_load(&session->space, &agreed, err) < 0 || link_remove(&stand_in, err) < 0 ||
	    erase(AT_FDCWD, scratch, err) < 0 ||
	    link_create(&stand_in, &agreed.host.oid, NULL, err) < 0)
		return -1;
	str_take(&session->row.link, stand_in.link);
	if (session_enter(store, session, STATE_READY, err) < 0 ||
	    attach(&session->space, agreed.host.ref, err) < 0 ||
	    link_point_back(&session->space, err) < 0)
		return -1;
	return erase(AT_FDCWD, scratch, err);
}

/* An adopted tree's path is not ours, and another tool may have put something else there. */
static bool report_if_replaced(struct checkup *checkup, bool has_record)
{
	const struct workspace *space = &checkup->session->space;
	auto_free char *target = link_git_dir_of(space->tree);
	bool foreign =
		target ? !str_eq(target, space->link) && fs_is_dir(AT_FDCWD, target) : !has_record;

	if (!fs_has_dir(space->tree, ".git") &&
	    !(checkup->session->row.adopted && foreign && fs_exists(AT_FDCWD, space->tree)))
		return false;
	finding_advise(checkup_found(checkup,
				     "'%s' holds another repository, or is no longer its tree",
				     space->tree),
		       "That may be work. Move the tree's .git away, or the whole folder if it is "
		       "not the session's, and try again.",
		       NULL);
	return true;
}

int check_worktree_record(struct checkup *checkup, struct error *err)
{
	const struct workspace *space = &checkup->session->space;
	auto_free char *served = space->linked ? link_tree_of(space->link) : NULL;
	bool has_record = !space->linked || str_eq(served, space->tree);

	if (report_if_replaced(checkup, has_record) || has_record)
		return 0;
	checkup_found(checkup, "git has lost its record of the worktree '%s'", space->tree);
	if (!checkup_may_repair(checkup, "Record it again."))
		return 0;
	return record_again(checkup->store, checkup->session, err);
}

/* Whatever was written there may matter to someone. */
static int keep_old_file(const struct workspace *space, struct error *err)
{
	auto_free char *kept =
		str_format("%s/altered-git-file-%lld", space->dir, (long long)time(NULL));
	auto_close int tree = open(space->tree, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	auto_buf content = { 0 };

	if (tree < 0)
		return err_sys(err, "cannot open the tree '%s'", space->tree);
	if (!fs_exists(tree, ".git"))
		return 0;
	if (fs_read_beneath(tree, ".git", GIT_FILE_LIMIT, &content, err) < 0)
		return err_hint(err, "Move it away, and try again.");
	return fs_replace(AT_FDCWD, kept, content.data, content.len, 0600, err);
}

int check_git_file(struct checkup *checkup, struct error *err)
{
	const struct workspace *space = &checkup->session->space;

	if (!fs_exists(AT_FDCWD, space->tree) || link_tree_is_pointed(space))
		return 0;
	checkup_found(checkup, "the .git file in '%s' is missing or points elsewhere", space->tree);
	if (!checkup_may_repair(checkup,
				"Write it again; an old one is kept in the session's folder."))
		return 0;
	return keep_old_file(space, err) < 0 ? -1 : link_point_tree(space, err);
}

int check_submodule_git_files(struct checkup *checkup, struct error *err)
{
	const struct workspace *space = &checkup->session->space;
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, NULL);
	AUTO(submodules) submodules = { 0 };

	if (submodules_load(space, &submodules, err) < 0)
		return -1;
	VEC_EACH(submodule, &submodules) {
		if (tree < 0 || !submodule_points_to_old_place(submodule, tree))
			continue;
		checkup_found(checkup, "the .git file of its submodule '%s' points to an old place",
			      submodule->path);
		if (checkup_may_repair(checkup, "Write it again.") &&
		    submodule_point(submodule, tree, submodule->path, err) < 0)
			return -1;
	}
	return 0;
}
