#include "sessions/work/work_summary.h"

#include "base/str.h"
#include "sessions/work/sync.h"
#include "worktree/archive/sidework.h"
#include "worktree/git/gitconfig.h"
#include "worktree/inspect/runnable.h"
#include "worktree/inspect/tree_scan.h"
#include "worktree/submodule/exchange.h"

static void flag_runnable(const struct session *session, const struct survey *survey,
			  struct review *review)
{
	AUTO(git_settings) settings = { 0 };
	AUTO(git) host = { 0 };

	git_on_host(&host, session->space.common_dir);
	git_settings_read(&host, &settings, NULL);
	const char *hooks = git_settings_get(&settings, "core.hookspath");
	VEC_EACH(change, &review->changes)
		if (change->kind != CHANGE_DELETED && runnable_on_host(change->path, hooks))
			strv_add(&review->runnable, change->path);
	/* The diff shows neither ignored files nor edits that the index is told to overlook. */
	const struct strv *unlisted[] = { &survey->status.ignored, &survey->status.changed };
	for (size_t i = 0; i < ARRAY_LEN(unlisted); i++)
		VEC_EACH(path, unlisted[i])
			if (runnable_on_host(*path, hooks))
				strv_add(&review->runnable, *path);
	strv_sort(&review->runnable);
}

static int read_state(const struct store *store, const struct session *session,
		      const struct view *view, struct snapshot *snapshot, struct error *err)
{
	/* Its branches, stashes and reflogs are the user's. */
	if (session->space.direct)
		return git_head_read(&view->git, &snapshot->head, err);
	/* Commits that the host will not take are no reason not to look at them. */
	if (session_snapshot(store, session, view, snapshot, NULL) == 0)
		return 0;
	return snapshot_take(view, snapshot, err);
}

int session_review(const struct store *store, const struct session *session, bool with_patch,
		   struct review *review, struct error *err)
{
	AUTO(snapshot) snapshot = { 0 };
	AUTO(survey) survey = { 0 };
	AUTO(view) view = { 0 };

	if (session_require_ready(session, err) < 0)
		return -1;
	if (view_open(&view, &session->space, NULL, SANDBOX_READ, err) < 0 ||
	    read_state(store, session, &view, &snapshot, err) < 0 ||
	    survey_tree(&view, &survey, err) < 0 ||
	    changes_list(&view, &survey, session->row.base, &review->changes,
			 with_patch ? &review->patch : NULL, err) < 0)
		return err_wrap(err, "cannot read session '%s'", session->row.name);
	review->branch = str_dup(str_after(str_or(snapshot.head.ref, ""), "refs/heads/"));
	review->tip = snapshot.head.oid;
	review->uncommitted = survey.status.changed.len;
	review->unfetched = !session->space.direct && session_fetch_is_due(session, &snapshot);
	review->untouched = !review->uncommitted &&
			    !snapshot_has_commits(&session->space, &snapshot) &&
			    !exchange_submodule_has_commits(&session->space);
	review->has_ignored = survey.status.ignored.len;
	strv_add_all(&review->repositories, strv_argv(&survey.repositories));
	if (!session->space.direct)
		sidework_in_session(&view, &snapshot, &review->unmerged);
	flag_runnable(session, &survey, review);
	return 0;
}

void review_free(struct review *review)
{
	changes_free(&review->changes);
	str_take(&review->branch, NULL);
	strv_free(&review->unmerged);
	strv_free(&review->repositories);
	strv_free(&review->runnable);
	buf_free(&review->patch);
}

int review_distance(const struct session *session, const struct review *review,
		    struct distance *distance, struct error *err)
{
	auto_free char *revision = str_format("%s^{commit}", session->row.base);
	AUTO(git) host = { 0 };
	struct oid base;

	git_on_host(&host, session->space.common_dir);
	if (git_resolve(&host, revision, &base, err) < 0)
		return -1;
	if (!oid_is_set(&base) || !oid_is_set(&review->tip))
		return err_set(err, "the base '%s' is gone", session->row.base);
	return history_distance(session->space.common_dir, &review->tip, &base, distance, err);
}
