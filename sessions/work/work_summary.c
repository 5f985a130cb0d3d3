#include "sessions/work/work_summary.h"

#include "base/str.h"
#include "sessions/work/sync.h"
#include "worktree/archive/sidework.h"
#include "worktree/git/gitconfig.h"
#include "worktree/inspect/changes.h"
#include "worktree/inspect/tree_scan.h"
#include "worktree/submodule/exchange.h"

static void flag_runnable(const struct session *session, const struct tree_scan *scan,
			  struct work_summary *work)
{
	AUTO(git_settings) settings = { 0 };
	AUTO(git) host = git_on_host(session->space.common_dir);

	git_settings_read(&host, &settings, NULL);
	const char *hooks = git_settings_get(&settings, "core.hookspath");
	VEC_EACH(change, &work->changes)
		if (change->kind != CHANGE_DELETED && runnable_on_host(change->path, hooks))
			strv_add(&work->runnable, change->path);
	/* The diff shows neither ignored files nor edits that the index is told to overlook. */
	const struct strv *unlisted[] = { &scan->status.ignored, &scan->status.changed };
	for (size_t i = 0; i < ARRAY_LEN(unlisted); i++)
		VEC_EACH(path, unlisted[i])
			if (runnable_on_host(*path, hooks))
				strv_add(&work->runnable, *path);
	strv_sort(&work->runnable);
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

	if (session_require_ready(session, err) < 0)
		return -1;
	if (confined_git_open(&confined, &session->space, NULL, SANDBOX_READ, err) < 0 ||
	    read_state(store, session, &confined, &snapshot, err) < 0 ||
	    tree_scan_take(&confined, &scan, err) < 0 ||
	    changes_list(&confined, &scan, session->row.base, &work->changes,
			 with_patch ? &work->patch : NULL, err) < 0)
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
	return 0;
}

void work_summary_free(struct work_summary *work)
{
	changes_free(&work->changes);
	str_take(&work->branch, NULL);
	strv_free(&work->unmerged);
	strv_free(&work->repositories);
	strv_free(&work->runnable);
	buf_free(&work->patch);
}

int work_summary_distance(const struct session *session, const struct work_summary *work,
			  struct distance *distance, struct error *err)
{
	auto_free char *revision = str_format("%s^{commit}", session->row.base);
	AUTO(git) host = git_on_host(session->space.common_dir);
	struct oid base;

	if (git_resolve(&host, revision, &base, err) < 0)
		return -1;
	if (!oid_is_set(&base) || !oid_is_set(&work->tip))
		return err_set(err, "the base '%s' is gone", session->row.base);
	return git_distance(&host, work->tip.hex, base.hex, distance, err);
}
