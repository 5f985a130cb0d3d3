#include "sessions/work/work_summary.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/work/checkpoint.h"
#include "sessions/work/sync.h"
#include "worktree/archive/sidework.h"
#include "worktree/git/refs_direct.h"
#include "worktree/inspect/runnable.h"
#include "worktree/inspect/tree_scan.h"
#include "worktree/submodule/exchange.h"

/* Such as the hooks that a tool generated, and that the session got from the checkout. */
static bool is_as_in_checkout(const struct workspace *space, const char *path)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, space->tree, NULL);
	auto_close int checkout = fs_open_dir(AT_FDCWD, space->checkout, NULL);
	auto_close int ours = fs_open_beneath(tree, path, O_RDONLY, NULL);
	auto_close int theirs = fs_open_beneath(checkout, path, O_RDONLY, NULL);
	auto_strv names = { 0 };
	bool same = !space->direct && ours >= 0 && theirs >= 0;

	if (!same || !fs_is_dir(ours, "."))
		return same && fs_same_bytes(ours, theirs);
	same = fs_list(ours, &names, NULL) == 0;
	VEC_EACH(name, &names) {
		auto_free char *inner = path_join(path, *name);

		same = same && is_as_in_checkout(space, inner);
	}
	return same;
}

static void flag_runnable(const struct session *session, const struct tree_scan *scan,
			  struct work_summary *work)
{
	AUTO(runnables) runnables = { 0 };

	if (work->changes.len || work->changes.undone.len || scan->status.ignored.len)
		runnables_find(&runnables, &session->space);
	VEC_EACH(change, &work->changes)
		if (change->kind != CHANGE_DELETED && runnable_on_host(&runnables, change->path))
			strv_add(&work->runnable, change->path);
	VEC_EACH(path, &work->changes.undone)
		if (runnable_on_host(&runnables, *path))
			strv_add(&work->runnable, *path);
	VEC_EACH(path, &scan->status.ignored)
		if (runnable_on_host(&runnables, *path) &&
		    !is_as_in_checkout(&session->space, *path))
			strv_add(&work->runnable, *path);
	strv_sort(&work->runnable);
}

/* Git takes any folder with these in it for a repository, and obeys its config. */
static void flag_bare_repositories(const struct session *session, struct work_summary *work)
{
	auto_close int tree = fs_open_dir(AT_FDCWD, session->space.tree, NULL);
	auto_strv folders = { 0 };

	VEC_EACH(change, &work->changes)
		for (const char *slash = change->path; (slash = strchr(slash, '/')); slash++)
			strv_add_owned(&folders,
				       str_ndup(change->path, (size_t)(slash - change->path)));
	strv_sort(&folders);
	VEC_EACH(folder, &folders) {
		auto_close int dir = fs_open_beneath(tree, *folder, O_DIRECTORY, NULL);

		if (dir >= 0 && refs_direct_has_head(dir) &&
		    (fs_exists(dir, "commondir") ||
		     (fs_exists(dir, "objects") && fs_exists(dir, "refs"))))
			strv_add(&work->repositories, *folder);
	}
	strv_sort(&work->repositories);
}

static int list_changes(const struct store *store, const struct session *session,
			struct work_summary *work, struct error *err)
{
	struct oid base = session_base_tip(session);
	AUTO(session_capture) now = { 0 };

	if (session_capture_open(&now, store, session, err) < 0 ||
	    capture_take(&now.capture, err) < 0)
		return -1;
	const struct repo_state *state = now.capture.state.items;
	if (changes_since_base(&now.capture, &state->head.oid, &base, &work->changes, err) < 0)
		return -1;
	VEC_EACH(path, &now.capture.unread)
		if (!fs_has_dir(session->space.tree, *path))
			strv_add(&work->unshown, *path);
	work->operation = str_dup(state->operation);
	struct oid tip = session_work_tip(&now);
	struct distance distance;
	AUTO(git) git = { 0 };
	vault_reader(&now.capture.vault, NULL, &git);
	if (!oid_eq(&tip, &state->head.oid) &&
	    git_distance(&git, tip.hex, work->changes.merge_base.hex, &distance, NULL) == 0)
		work->changes.commits = (int64_t)distance.ahead;
	return 0;
}

static int read_state(const struct store *store, const struct session *session,
		      const struct confined_git *confined, struct snapshot *snapshot,
		      struct error *err)
{
	/* Its branches, stashes and reflogs are the user's. */
	if (session->space.direct)
		return git_head_read(&confined->git, &snapshot->head, err);
	/* Commits that the host will not take are no reason not to look at them. */
	if (session_snapshot(store, session, confined, snapshot, NULL) == 0)
		return 0;
	return snapshot_take(confined, snapshot, err);
}

int work_summary_take(const struct store *store, const struct session *session, bool with_patch,
		      struct work_summary *work, struct error *err)
{
	AUTO(snapshot) snapshot = { 0 };
	AUTO(tree_scan) scan = { 0 };
	AUTO(confined_git) confined = { 0 };

	work->changes.wants_patch = with_patch;
	if (session_require_ready(session, err) < 0)
		return -1;
	if (confined_git_open(&confined, &session->space, NULL, SANDBOX_READ, err) < 0 ||
	    read_state(store, session, &confined, &snapshot, err) < 0 ||
	    tree_scan_take(&confined, &scan, err) < 0 ||
	    list_changes(store, session, work, err) < 0)
		return err_wrap(err, "cannot read session '%s'", session->row.name);
	work->branch = str_dup(str_after(str_or(snapshot.head.ref, ""), "refs/heads/"));
	work->tip = snapshot.head.oid;
	work->uncommitted = scan.status.changed.len;
	work->unfetched = !session->space.direct && session_fetch_is_due(session, &snapshot);
	work->untouched = !work->uncommitted && !snapshot_has_commits(&session->space, &snapshot) &&
			  !exchange_submodule_has_commits(&session->space);
	work->has_ignored = scan.status.ignored.len;
	strv_add_all(&work->repositories, strv_argv(&scan.repositories));
	if (!session->space.direct)
		sidework_in_session(&confined, &snapshot, &work->unmerged);
	flag_runnable(session, &scan, work);
	flag_bare_repositories(session, work);
	return 0;
}

void work_summary_free(struct work_summary *work)
{
	changes_free(&work->changes);
	str_take(&work->branch, NULL);
	strv_free(&work->unmerged);
	strv_free(&work->repositories);
	strv_free(&work->runnable);
	strv_free(&work->unshown);
	free(work->operation);
}
