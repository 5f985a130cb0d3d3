#include "sessions/finish/update.h"

#include "base/fs.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/finish/fork.h"
#include "sessions/finish/pause.h"
#include "sessions/messages/inbox.h"
#include "sessions/work/outlook.h"
#include "sessions/work/sync.h"
#include "worktree/checkpoint/as_committed.h"
#include "worktree/checkpoint/file_edits.h"
#include "worktree/checkpoint/rewind.h"
#include "worktree/merge/merge_tree.h"
#include "worktree/merge/resign.h"
#include "worktree/private/copied_refs.h"

enum { MAX_NAMED = 50 };

struct updating {
	struct store *store;
	const struct session *session;
	struct update *update;
	struct session_capture now;
	struct merge_tree tree;
	char *base_name;
	struct oid base;
	struct oid before, after; /* the trees of all its work, as it would be committed */
	struct repo_state target; /* borrows from the capture */
};

static void updating_free(struct updating *updating)
{
	merge_tree_free(&updating->tree);
	session_capture_free(&updating->now);
	free(updating->base_name);
}

static int find_base(struct updating *updating, struct error *err)
{
	const struct session *session = updating->session;
	const struct start_request request = { .base = session->row.base, .fetch = true };
	AUTO(session_row) fetched = { 0 };
	AUTO(scope) scope = { 0 };

	updating->base_name = str_dup(session->row.base);
	updating->base = session_base_tip(session);
	if (!oid_is_set(&updating->base))
		return err_set(err, "the base of '%s', '%s', is gone or is its own branch",
			       session->row.name, session->row.base);
	if (!updating->update->fetches)
		return 0;
	fork_scope(session, &scope);
	if (start_find_base(updating->store, &scope, &request, &fetched, err) < 0)
		return -1;
	oid_parse(&updating->base, fetched.base_commit);
	str_set(&updating->base_name, fetched.base);
	return session_note_fetched_base(session, &updating->base, err);
}

/* What is staged, and then the rest, each as a commit on top of the new HEAD. */
static int carry_uncommitted(struct updating *updating, struct error *err)
{
	struct vault *vault = &updating->now.capture.vault;
	const struct repo_state *state = updating->now.capture.state.items;
	const struct git *git = &updating->tree.confined.git;
	AUTO(oids) commits = { 0 };
	AUTO(oids) result = { 0 };
	AUTO(oids) had = { 0 };
	struct oid staged;
	struct oid whole;

	if (vault_commit(vault, &state->index, &state->head.oid, &staged, err) < 0 ||
	    vault_commit(vault, &updating->before, &staged, &whole, err) < 0)
		return -1;
	oids_add(&commits, &staged);
	oids_add(&commits, &whole);
	oids_add(&had, &state->head.oid);
	if (vault_copy_objects(vault, &vault->git, git, &commits, &had, err) < 0 ||
	    merge_tree_pick(&updating->tree, &commits, err) < 0)
		return -1;
	if (updating->tree.conflicts.len)
		return 0;
	if (git_resolve(git, "HEAD~1^{tree}", &updating->target.index, err) < 0 ||
	    git_resolve(git, "HEAD^{tree}", &updating->after, err) < 0 ||
	    git_resolve(git, "HEAD", &whole, err) < 0)
		return -1;
	oids_add(&result, &whole);
	oids_add(&had, &updating->base);
	return vault_copy_objects(vault, git, &vault->git, &result, &had, err);
}

static int build(struct updating *updating, struct error *err)
{
	const struct workspace *space = &updating->session->space;
	const struct repo_state *state = updating->now.capture.state.items;
	const struct sandbox_settings *settings = &updating->now.config.sandbox;
	enum merge_way way = updating->update->merges ? MERGE_BY_MERGE : MERGE_BY_REBASE;
	struct oid *head = &updating->target.head.oid;

	updating->target =
		(struct repo_state){ .head.ref = state->head.ref, .unusual = state->unusual };
	merge_tree_locate(&updating->tree, space, "updating", &updating->base);
	if (as_committed(&updating->now.capture, 0, &updating->before, err) < 0 ||
	    merge_tree_make(&updating->tree, space,
			    !space->confined || fs_has(space->dir, WORKSPACE_CRYPT), err) < 0 ||
	    merge_tree_combine(&updating->tree, way, &state->head.oid, updating->base_name, head,
			       err) < 0 ||
	    (oid_is_set(head) && carry_uncommitted(updating, err) < 0))
		return -1;
	if (updating->tree.conflicts.len)
		return 0;
	if ((settings->sign_commits.on || !space->confined) &&
	    resign(space, &updating->base, &state->head.oid, head, err) < 0)
		return -1;
	return copied_refs_bring_objects(space, err);
}

struct update_plan {
	struct entries old, new;
	struct file_edits edits;
};

static void update_plan_free(struct update_plan *plan)
{
	file_edits_free(&plan->edits);
	entries_free(&plan->old);
	entries_free(&plan->new);
}

/* Only a file that the capture has saved may be replaced. A sparse checkout gets none of those it
 * leaves out. */
static void plan_edits(struct updating *updating, int source, struct update_plan *plan,
		       struct strv *blocked)
{
	const struct captured_repo *repo = updating->now.capture.repos.items;
	AUTO(file_edits) all = { 0 };

	file_edits_between(&plan->old, &plan->new, &all);
	VEC_EACH(edit, &all) {
		const char *path = file_edit_path(edit);
		const struct entry *saved = entries_find(&repo->files, path);
		bool has_source = !edit->to || fs_exists(source, path);

		if (!has_source && saved)
			strv_add(blocked, path);
		else if (has_source && !strv_search(&repo->sparse, path))
			*VEC_PUSH(&plan->edits) =
				(struct file_edit){ saved ? saved : edit->from, edit->to };
	}
	VEC_EACH(entry, &plan->new)
		if (entry->mode == MODE_GITLINK &&
		    !entry_same(entry, entries_find(&plan->old, entry->path)))
			strv_add(&updating->update->submodules, entry->path);
	file_edits_check(repo->top, &plan->edits, blocked);
}

static int apply(struct updating *updating, struct error *err)
{
	struct capture *capture = &updating->now.capture;
	struct strv *blocked = &updating->update->conflicts;
	auto_close int source = fs_open_dir(AT_FDCWD, updating->tree.space.tree, err);
	AUTO(update_plan) plan = { 0 };

	if (source < 0 || vault_read_tree(&capture->vault, &updating->before, &plan.old, err) < 0 ||
	    vault_read_tree(&capture->vault, &updating->after, &plan.new, err) < 0)
		return -1;
	plan_edits(updating, source, &plan, blocked);
	updating->update->is_obstructed = blocked->len;
	if (blocked->len)
		return 0;
	if (file_edits_apply(capture->repos.items->top, &plan.edits,
			     &(struct edit_source){ .tree = source }, blocked, err) < 0 ||
	    (blocked->len && err_set(err, "'%s' changed meanwhile", *blocked->items) < 0) ||
	    rewind_git(capture, 0, &capture->vault, &updating->target, "sessions: update", err) < 0)
		return err_hint(err, "To return to how it was: sessions undo %s --to %lld",
				updating->session->row.name,
				(long long)updating->now.checkpoints.position);
	return 0;
}

static int require_settled(const struct session *session, const struct repo_state *state,
			   struct error *err)
{
	bool has_conflicts = false;

	VEC_EACH(line, &state->unusual)
		has_conflicts = has_conflicts || !str_starts(*line, STATE_INTENDED);
	if (!state->operation && !has_conflicts && oid_is_set(&state->head.oid))
		return 0;
	error_set(err, ERROR_REFUSED, "cannot update '%s' in the middle of %s", session->row.name,
		  str_or(state->operation, has_conflicts ? "a conflict" : "starting a branch"));
	return err_hint(err, "Finish that, or go back: sessions undo %s", session->row.name);
}

static int update_paused(struct updating *updating, struct error *err)
{
	struct store *store = updating->store;
	const struct session *session = updating->session;
	struct session_capture *now = &updating->now;
	AUTO(git) host = git_on_host(session->space.common_dir);
	struct distance distance;

	if (find_base(updating, err) < 0 || session_save_commits(store, session, err) < 0 ||
	    session_capture_take(now, store, session, err) < 0 ||
	    require_settled(session, now->capture.state.items, err) < 0 ||
	    git_distance(&host, now->capture.state.items->head.oid.hex, updating->base.hex,
			 &distance, err) < 0)
		return -1;
	updating->update->behind = distance.behind;
	if (!distance.behind)
		return outlook_update(store, now, err);
	if (session_capture_save(now, store, CAUSE_UPDATE, NULL, err) < 0 ||
	    build(updating, err) < 0)
		return -1;
	strv_add_all(&updating->update->conflicts, strv_argv(&updating->tree.conflicts));
	if (!updating->update->conflicts.len && apply(updating, err) < 0)
		return -1;
	if (session_sync(store, session, err) < 0 || capture_take(&now->capture, err) < 0 ||
	    session_capture_save(now, store, CAUSE_UPDATE, NULL, err) < 0)
		return -1;
	return outlook_update(store, now, err);
}

int update_ask_agent(struct store *store, struct session *session, const char *base, bool merges,
		     const struct strv *conflicts, struct error *err)
{
	AUTO(message_row) message = { 0 };
	auto_buf text = { 0 };

	buf_format(&text,
		   "Your work conflicts with %s. Commit what you have, %s it, resolve the "
		   "conflicts, and test the result. The files:",
		   base, merges ? "merge" : "rebase on");
	for (size_t i = 0; i < conflicts->len && i < MAX_NAMED; i++)
		buf_format(&text, " %s", conflicts->items[i]);
	message.text = text_printable(text.data);
	return task_send(store, session, &message, err);
}

int session_update(struct store *store, struct session *session, struct update *update,
		   struct error *err)
{
	AUTO(pause) pause = { 0 };
	auto_free char *base = NULL;

	if (pause_take(&pause, store, session, "update", err) < 0)
		return -1;
	{
		AUTO(updating) updating = { .store = store, .session = session, .update = update };

		if (update_paused(&updating, err) < 0)
			return -1;
		base = STEAL(updating.base_name);
	}
	auto_free char *notice = str_format(
		"The user has brought this branch up to date with %s, so files may have changed.",
		base);
	if (update->behind && !update->conflicts.len && (session->row.agent || pause.hold >= 0) &&
	    inbox_leave_notice(session, notice, err) < 0)
		return -1;
	pause_free(&pause);
	return update->conflicts.len && update->asks_agent
		       ? update_ask_agent(store, session, base, update->merges, &update->conflicts,
					  err)
		       : 0;
}

void update_free(struct update *update)
{
	strv_free(&update->conflicts);
	strv_free(&update->submodules);
}
