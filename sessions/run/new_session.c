#include "sessions/run/new_session.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"
#include "sessions/cleanup/rm.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/create.h"
#include "sessions/lifecycle/from_pull_request.h"
#include "sessions/lifecycle/spares.h"
#include "sessions/run/background_start.h"
#include "sessions/run/setup.h"
#include "sessions/supervisor/supervisor.h"
#include "sessions/work/outlook.h"

enum { NOT_FOUND = 127 };

static int choose_task(const struct store *store, const struct config *config,
		       struct new_session *new, struct error *err)
{
	struct task *task = &new->task;

	if (new->conversation && takeover_find(&new->takeover, new->conversation, err) < 0)
		return -1;
	task->asked_agent = str_or(new->takeover.agent, task->asked_agent);
	if (task_choose(task, config, err) < 0)
		return -1;
	if (new->no_run || !task->agent.record.agent)
		return 0;
	if (launch_check(&task->agent, task->prompt, err) < 0)
		return -1;
	return task_check(task, store, &config->sandbox, err);
}

/* A conversation that is taken over goes on at the top. */
static bool starts_here(const struct new_session *new)
{
	const struct task *task = &new->task;

	return new->here || (!new->conversation && !new->start.is_offline &&
			     (task->agent.record.agent || (!task->program->len && !new->no_run)));
}

char *new_session_subfolder(struct store *store, const struct scope *scope)
{
	auto_free char *here = getcwd(NULL, 0);
	auto_free char *top = NULL;
	AUTO(session) around = { 0 };

	if (scope->session_id && session_load(store, scope->session_id, &around, NULL) == 0)
		top = str_dup(around.row.tree);
	else if (scope->repo.common_dir && !str_eq(here, scope->repo.path))
		repo_find_top(&top, NULL);
	return here && top && path_within(here, top) && !str_eq(here, top)
		       ? str_dup(here + strlen(top) + 1)
		       : NULL;
}

int new_session_create(struct store *store, const struct scope *scope, struct new_session *new,
		       struct error *err)
{
	struct start_request request = new->start;
	struct session *session = &new->session;
	AUTO(config) config = { 0 };

	if (settings_load(store, scope->repo.path, request.flags, &config, err) < 0 ||
	    choose_task(store, &config, new, err) < 0)
		return -1;
	request.config = &config;
	request.prompt = new->task.prompt;
	request.base_is_default = !request.base;
	request.base = str_or(request.base, request.with_changes ? NULL : config.base);
	request.warm = new->has_warmth ? request.warm : config.warm;
	auto_free char *folder = starts_here(new) ? new_session_subfolder(store, scope) : NULL;
	request.folder = str_or(request.folder, folder);
	request.needs_folder = new->here;
	request.sandboxed = config.sandbox.enabled.on;
	request.spare = config.spare && !request.flags->review;
	if ((new->pull_request
		     ? pull_join(store, scope, &config, new->pull_request, &request, session, err)
		     : session_create(store, scope, &request, session, err)) < 0)
		return -1;
	if (!config.spare)
		spares_drop(store, session->row.repo_id, &(int64_t){ 0 }, NULL);
	else if (request.spare && !new->pull_request)
		spares_order(store, session);
	return 0;
}

/* A script can end with 127 too, so look for the program itself. */
static bool was_missing(struct store *store, const struct session *session, const struct task *task,
			int status)
{
	const struct strv *program =
		task->agent.record.agent ? &task->agent.preset.command : task->program;
	const char *script =
		"case $1 in */*) test -e \"$1\" ;; *) command -v -- \"$1\" >/dev/null ;; esac";
	const char *const *probe = ARGV("/bin/sh", "-c", script, "sh", strv_argv(program)[0]);

	return status == NOT_FOUND && program->len &&
	       client_exec(store, session, probe, &status, NULL) == 0 && status != 0;
}

static int give_agent(struct store *store, struct session *session, struct task *task,
		      const struct takeover *takeover, struct error *err)
{
	if (task_assign(task, store, session, err) < 0)
		return -1;
	if (!takeover->agent)
		return 0;
	if (takeover_place(store, session, takeover, err) < 0)
		return -1;
	agent_record_free(&task->agent.record);
	return agent_record_load(session->space.dir, &task->agent.record, err);
}

static void make_first_checkpoint(struct store *store, const struct session *session)
{
	auto_error failure = { 0 };
	auto_strv notes = { 0 };

	if (session_checkpoint(store, session, CAUSE_START, &notes, &failure) < 0)
		strv_format(&notes, "Cannot make a checkpoint: %s", failure.message);
	VEC_EACH(note, &notes)
		store_note(store, "%s", *note);
}

int new_session_set_up(struct store *store, struct new_session *new, struct error *err)
{
	struct session *session = &new->session;

	if (give_agent(store, session, &new->task, &new->takeover, err) < 0) {
		new->discarded = unused_purge(store, session);
		return -1;
	}
	if (new->no_wait)
		return background_start(store, session, &new->task, err);
	if (setup_run_all(store, session, err) < 0)
		return -1;
	/* A run makes its own. A tree in which nothing has run gets one when it is first needed. */
	if (new->no_run &&
	    (!checkpoints_exist(&session->space) || fs_has(session->space.dir, SUPERVISOR_LOG)))
		make_first_checkpoint(store, session);
	return 0;
}

int new_session_run(struct store *store, struct new_session *new, struct client_result *result,
		    struct error *err)
{
	int status = task_start(&new->task, store, &new->session, result, err);

	/* A command that never started should leave nothing behind, not even a taken name. */
	new->never_ran =
		status < 0 || (!result->is_detached &&
			       was_missing(store, &new->session, &new->task, result->status));
	new->discarded = new->never_ran &&unused_purge(store, &new->session);
	return status;
}

void new_session_free(struct new_session *new)
{
	task_free(&new->task);
	takeover_free(&new->takeover);
	session_free(&new->session);
}
