#include "sessions/work/checkpoint.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/config/settings.h"
#include "worktree/files/size.h"
#include "worktree/git/refs_direct.h"

#define FETCHED_BASE "fetched-base"

int session_capture_open(struct session_capture *now, const struct store *store,
			 const struct session *session, struct error *err)
{
	/* A fault in the settings must not keep anyone from looking at the work, or saving it. */
	bool known = session_settings(store, session, &now->config, NULL) == 0;

	now->session = session;
	now->capture.hides_secrets =
		session->space.confined && (!known || now->config.sandbox.hide_secrets.on);
	now->capture.denied =
		denied_paths_open(&now->denied, &now->config.sandbox, &session->space);
	if (session_require_ready(session, err) < 0 ||
	    lock_take(&now->lock, store, LOCK_SYNC, session->row.id, err) < 0)
		return -1;
	return capture_open(&now->capture, &session->space, err);
}

int session_capture_take(struct session_capture *now, const struct store *store,
			 const struct session *session, struct error *err)
{
	if (session_capture_open(now, store, session, err) < 0)
		return -1;
	return capture_take(&now->capture, err) < 0
		       ? err_wrap(err, "cannot read session '%s'", session->row.name)
		       : 0;
}

int session_capture_load(struct session_capture *now, struct error *err)
{
	return now->checkpoints.last
		       ? 0
		       : checkpoints_open(&now->capture.vault, &now->checkpoints, err);
}

int session_capture_save(struct session_capture *now, struct store *store,
			 enum checkpoint_cause cause, const char *message, struct error *err)
{
	struct checkpoints *list = &now->checkpoints;
	struct vault *vault = &now->capture.vault;

	if (session_capture_load(now, err) < 0)
		return -1;
	int64_t last = list->last;
	if (checkpoints_add(vault, list, &now->capture.state, cause, err) < 0)
		return -1;
	struct checkpoint *position = checkpoints_find(list, list->position);
	bool is_kept = cause == CAUSE_SAVE || cause == CAUSE_UNDO;
	if (list->last == last && !is_kept)
		return 0;
	position->is_kept = is_kept;
	if (message)
		str_set(&position->message, message);
	if (checkpoints_save(vault, list, err) < 0)
		return -1;
	return db_session_set_checkpoint_bytes(&store->db, now->session->row.id,
					       size_unshared(AT_FDCWD, vault->dir), err);
}

int session_capture_find(const struct session_capture *now, int64_t number,
			 const struct checkpoint **found, struct error *err)
{
	const char *name = now->session->row.name;

	*found = checkpoints_find(&now->checkpoints, number);
	if (*found)
		return 0;
	error_set(err, ERROR_FAILURE, "session '%s' has no checkpoint %lld", name,
		  (long long)number);
	return err_hint(err, "To list them: sessions checkpoints %s", name);
}

void session_capture_free(struct session_capture *now)
{
	checkpoints_free(&now->checkpoints);
	capture_free(&now->capture);
	denied_paths_free(&now->denied);
	config_free(&now->config);
	lock_free(&now->lock);
}

struct oid session_base_tip(const struct session *session)
{
	const char *base = session->row.base;
	auto_free char *branch = str_format("refs/heads/%s", base);
	auto_free char *revision = str_format("%s^{commit}", base);
	AUTO(git) host = git_on_host(session->space.common_dir);
	struct oid tip = { 0 };

	if (str_starts(base, "HEAD") || str_eq(base, session->row.branch))
		return tip;
	if (!ref_name_valid(branch) || refs_direct_branch(&host, branch, &tip, NULL) < 0 ||
	    !oid_is_set(&tip))
		git_resolve(&host, revision, &tip, NULL);
	auto_free char *path = path_join(session->space.dir, FETCHED_BASE);
	auto_buf text = { 0 };
	struct oid fetched;
	bool is_newer = false;
	if (oid_is_set(&tip) && fs_read(AT_FDCWD, path, sizeof(fetched), &text, NULL) == 0 &&
	    oid_parse(&fetched, buf_str(&text)))
		git_contains(&host, &fetched, &tip, &is_newer, NULL);
	return is_newer ? fetched : tip;
}

int session_note_fetched_base(const struct session *session, const struct oid *commit,
			      struct error *err)
{
	auto_free char *path = path_join(session->space.dir, FETCHED_BASE);

	return fs_replace(AT_FDCWD, path, commit->hex, strlen(commit->hex), 0600, err);
}

struct oid session_work_tip(struct session_capture *now)
{
	struct capture *capture = &now->capture;
	const struct workspace *space = &now->session->space;
	const struct repo_state *state = capture->state.items;
	auto_close int dir = fs_open_dir(AT_FDCWD, workspace_agents_git_dir(space), NULL);
	auto_buf text = { 0 };
	AUTO(oids) tip = { 0 };
	AUTO(oids) had = { 0 };
	AUTO(git) git = { 0 };

	for (const char *const *file = ARGV("rebase-merge/orig-head", "rebase-apply/orig-head");
	     state->operation && *file; file++)
		fs_read_beneath(dir, *file, sizeof(struct oid) + 1, &text, NULL);
	oids_parse(&tip, buf_str(&text));
	oids_parse(&had, space->base_commit);
	if (!tip.len ||
	    (!space->direct && (capture_agent_git(capture, capture->repos.items, &git, NULL) < 0 ||
				vault_copy_objects(&capture->vault, &git, &capture->vault.git, &tip,
						   &had, NULL) < 0)))
		return state->head.oid;
	return *tip.items;
}

int session_require_checkpoints(const struct session *session, const char *verb, struct error *err)
{
	if (session->space.direct)
		return err_refuse(
			err,
			"cannot %s '%s': it works in your own checkout, where you do that with git",
			verb, session->row.name);
	return session_require_ready(session, err);
}
