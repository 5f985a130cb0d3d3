#include "sessions/finish/fork.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/config/settings.h"
#include "sessions/store/measure.h"
#include "sessions/work/sync.h"
#include "worktree/checkpoint/rewind.h"

void fork_scope(const struct session *source, struct scope *scope)
{
	scope->repo.common_dir = str_dup(source->row.host_git_dir);
	scope->repo.git_dir = str_dup(source->row.host_git_dir);
	scope->repo.path = str_dup(source->row.repo_path);
	scope->repo_id = source->row.repo_id;
}

int fork_copy_work(struct store *store, const struct session *session, const struct vault *source,
		   const struct tree_state *state, struct error *err)
{
	AUTO(rewind_report) report = { 0 };
	AUTO(session_capture) now = { 0 };
	AUTO(tree_state) target = { 0 };

	tree_state_copy(state, &target);
	VEC_EACH(repo, &target) {
		str_set(&repo->head.ref, session->space.branch);
		if (!oid_is_set(&repo->head.oid) && repo == target.items)
			oid_parse(&repo->head.oid, session->space.base_commit);
	}
	if (session_capture_take(&now, store, session, err) < 0 ||
	    rewind_to(&now.capture, source, &target, &report, err) < 0)
		return -1;
	VEC_EACH(note, &report.notes)
		store_note(store, "%s", *note);
	strv_add_all(&report.blocked, strv_argv(&state->left_out));
	auto_free char *paths = strv_join(&report.blocked, ", ");
	if (report.blocked.len)
		store_note(store,
			   "Not carried over, since they are masked, large or repositories: %s.",
			   paths);
	checkpoints_forget_pristine(&session->space);
	return 0;
}

static int copy_dependencies(struct store *store, const struct session *source,
			     const struct session *session, warm_progress *progress,
			     struct error *err)
{
	AUTO(warm) warm = { .warmth = WARM_DEPENDENCIES,
			    .progress = progress,
			    .sibling = &source->space };
	AUTO(denied_paths) denied = { 0 };
	AUTO(config) config = { 0 };

	if (session_settings(store, source, &config, err) < 0)
		return -1;
	warm.denied = denied_paths_open(&denied, &config.sandbox, &source->space);
	if (warm_copy(&session->space, &warm, err) < 0)
		return -1;
	VEC_EACH(note, &warm.notes)
		store_note(store, "%s", *note);
	return 0;
}

static void take_agent(const struct store *store, const struct session *source,
		       struct new_session *new)
{
	struct task *task = &new->task;
	struct agent_record *record = &task->agent.record;
	auto_error why = { 0 };

	if (agent_record_load(source->space.dir, record, NULL) < 0 || !record->agent)
		return;
	bool goes_on =
		record->started && (task->asked_agent ? str_eq(task->asked_agent, record->agent)
						      : !task->program->len || task->prompt);
	if (goes_on && takeover_from_session(&new->takeover, source, &why) < 0) {
		store_note(store, "The conversation starts afresh: %s.", why.message);
		takeover_free(&new->takeover);
	}
	record->started = false;
	str_set(&record->conversation, NULL);
}

static int read_state(struct session_capture *now, int64_t at, const struct tree_state **state,
		      struct error *err)
{
	const struct checkpoint *checkpoint = NULL;

	*state = &now->capture.state;
	if (!at)
		return capture_take(&now->capture, err);
	if (session_capture_load(now, err) < 0 ||
	    session_capture_find(now, at, &checkpoint, err) < 0)
		return -1;
	*state = &checkpoint->state;
	return 0;
}

int fork_create(struct store *store, const struct session *source, int64_t at,
		struct new_session *new, struct error *err)
{
	const struct policy_flags *given = new->start.flags;
	bool is_cold = new->has_warmth;
	const struct tree_state *state = NULL;
	AUTO(policy_flags) flags = { 0 };
	AUTO(session_capture) now = { 0 };
	AUTO(scope) own = { 0 };

	if (session_require_checkpoints(source, "fork", err) < 0 ||
	    session_flags_load(source, &flags, err) < 0 ||
	    session_capture_open(&now, store, source, err) < 0 ||
	    read_state(&now, at, &state, err) < 0)
		return -1;
	policy_flags_merge(&flags, given);
	flags.no_sandbox = flags.no_sandbox || !source->row.sandboxed;
	fork_scope(source, &own);
	take_agent(store, source, new);
	new->start.flags = &flags;
	new->start.base = source->row.base;
	new->start.commit = source->row.base_commit;
	new->start.is_offline = true;
	new->start.mode = flags.review || !source->space.linked ? MODE_CLONE : new->start.mode;
	new->start.warm = WARM_NONE;
	new->has_warmth = true;
	int status = new_session_create(store, &own, new, err);
	new->start.flags = given;
	if (status < 0)
		return -1;
	struct session *session = &new->session;
	auto_free char *folder = workspace_start_folder(&source->space);
	if (fork_copy_work(store, session, &now.capture.vault, state, err) < 0 ||
	    (!is_cold && !flags.review &&
	     copy_dependencies(store, source, session, new->start.progress, err) < 0) ||
	    (!str_eq(folder, source->space.tree) &&
	     workspace_set_start_folder(&session->space, folder + strlen(source->space.tree) + 1,
					err) < 0) ||
	    session_sync(store, session, err) < 0 || session_measure(store, session, err) < 0)
		return err_hint(
			err,
			"Session %s is incomplete. To be rid of it: sessions rm --force --purge %s",
			session->row.name, session->row.name);
	return 0;
}
