#include "sessions/run/task.h"

#include <poll.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "sessions/agents/home.h"
#include "sessions/agents/login_store.h"
#include "sessions/config/settings.h"
#include "sessions/lifecycle/recover.h"
#include "sessions/messages/inbox.h"
#include "sessions/policy/launch_policy.h"
#include "sessions/store/locks.h"
#include "sessions/terminal/message.h"

/* NULL for a command or a shell. */
static const char *choose_name(const struct task *task, const struct config *config)
{
	if (task->asked_agent || (task->program->len && !task->prompt))
		return task->asked_agent;
	return str_or(task->agent.record.agent, config->agent);
}

int task_choose(struct task *task, const struct config *config, struct error *err)
{
	struct agent_record *record = &task->agent.record;

	auto_free char *chosen = str_dup(choose_name(task, config));
	if (!str_eq(chosen, record->agent))
		agent_record_free(record);
	if (!chosen && (task->prompt || (task->headless && !task->program->len))) {
		error_set(err, ERROR_USAGE, "%s needs an agent",
			  task->prompt ? "a prompt" : "--headless");
		return err_hint(err, "Add --agent, or choose one for good: "
				     "sessions config set agent NAME");
	}
	if (!chosen)
		return 0;
	str_set(&record->agent, chosen);
	record->headless = record->headless || task->headless;
	if (task->program->len) {
		strv_free(&record->args);
		strv_add_all(&record->args, strv_argv(task->program));
	}
	if (!task->prompt)
		task->prompt = str_dup(record->prompt);
	return agent_preset_find(config->agents, chosen, &task->agent.preset, err);
}

int task_check(const struct task *task, const struct store *store,
	       const struct sandbox_settings *settings, struct error *err)
{
	if (!task->agent.record.agent)
		return 0;
	if (launch_check_installed(&task->agent.preset, err) < 0)
		return -1;
	if (task->prompt && launch_types_prompt(&task->agent) &&
	    inbox_check_text(task->prompt, err) < 0)
		return err_wrap(err, "a resumed %s gets its prompt as a message",
				task->agent.record.agent);
	if (!settings->enabled.on)
		return 0;
	if (settings->review && login_check_review(store, &task->agent.preset, err) < 0)
		return -1;
	return agent_home_check(store, &task->agent.preset, err);
}

int task_assign(struct task *task, struct store *store, struct session *session, struct error *err)
{
	struct agent_record *record = &task->agent.record;
	struct session_row *row = &session->row;

	if (!record->agent)
		return 0;
	str_set(&record->prompt, task->prompt);
	str_set(&row->agent, record->agent);
	if (!row->prompt)
		row->prompt = str_dup(task->prompt);
	if (agent_record_save(session->space.dir, record, err) < 0)
		return -1;
	return session_save_details(store, session, err);
}

int task_check_set_up(const struct store *store, const struct session *session, struct error *err)
{
	if (!lock_is_held(store, LOCK_SETUP, session->row.id) ||
	    lock_is_held(store, LOCK_RUN, session->row.id))
		return 0;
	error_set(err, ERROR_FAILURE, "session '%s' is still being set up", session->row.name);
	return err_hint(err, "Follow that with 'sessions logs -f %s'.", session->row.name);
}

/* The supervisor has the last word, but by then the running agent's record would be replaced. */
static int check_not_running(const struct store *store, const struct session *session,
			     struct error *err)
{
	const char *name = session->row.name;

	if (!lock_is_held(store, LOCK_RUN, session->row.id))
		return 0;
	error_set(err, ERROR_FAILURE, MESSAGE_RUNNING, name, name, name, name);
	return err_hint(err, "To tell its agent more: sessions send %s TEXT", name);
}

int task_prepare(struct task *task, struct store *store, struct session *session, struct error *err)
{
	AUTO(config) config = { 0 };

	if (session_require_ready(session, err) < 0 || task_check_set_up(store, session, err) < 0 ||
	    session_settings(store, session, &config, err) < 0 ||
	    agent_record_load(session->space.dir, &task->agent.record, err) < 0 ||
	    task_choose(task, &config, err) < 0)
		return -1;
	if (!task->agent.record.agent)
		return 0;
	if (check_not_running(store, session, err) < 0 ||
	    task_check(task, store, &config.sandbox, err) < 0)
		return -1;
	return task_assign(task, store, session, err);
}

/* Unless its hooks have been heard, the agent has not had its prompt, and has nothing to resume. */
static void undo_first_start(const struct task *task, const struct session *session)
{
	const struct agent_record *saved = &task->agent.record;
	AUTO(agent_record) now = { 0 };

	if (agent_record_load(session->space.dir, &now, NULL) < 0 || !now.agent ||
	    now.started != saved->started || !str_eq(now.conversation, saved->conversation))
		return;
	now.started = false;
	str_set(&now.prompt, task->prompt);
	agent_record_save(session->space.dir, &now, NULL);
}

static int start_agent(struct task *task, struct store *store, const struct session *session,
		       const char *prompt, struct client_result *result, struct error *err)
{
	struct agent *agent = &task->agent;
	bool had_started = agent->record.started;
	AUTO(launch) launch = { 0 };

	/* With nothing to do, a person who runs a headless agent again has come to talk to it. */
	if (!prompt && !task->headless && isatty(STDIN_FILENO))
		agent->record.headless = false;
	if (launch_check(agent, prompt, err) < 0 ||
	    launch_prepare(store, session, agent, prompt, &launch, err) < 0)
		return -1;
	const struct client_request request = {
		.argv = strv_argv(&launch.argv),
		.env = strv_argv(&launch.env),
		.detach = task->detach,
		.headless = agent->record.headless,
	};
	if (client_start(store, session, &request, result, err) == 0)
		return 0;
	if (!had_started)
		undo_first_start(task, session);
	return -1;
}

/* The record forgets it, so that a start that fails does not have it queued twice. */
static int queue_prompt(struct task *task, struct store *store, const struct session *session,
			struct error *err)
{
	AUTO(message_row) message = { .text = STEAL(task->prompt) };

	if (inbox_add(store, session, &message, err) < 0)
		return -1;
	str_set(&task->agent.record.prompt, NULL);
	return agent_record_save(session->space.dir, &task->agent.record, err);
}

int task_start(struct task *task, struct store *store, const struct session *session,
	       struct client_result *result, struct error *err)
{
	const struct client_request plain = { .argv = strv_argv(task->program),
					      .detach = task->detach,
					      .headless = task->headless };
	AUTO(taken_message) taken = { 0 };
	auto_error lost = { 0 };

	if (!task->agent.record.agent && !*plain.argv && !plain.detach && task->interactive)
		store_note(store,
			   "Starting a shell in session %s: 'exit' ends it, Ctrl-\\ detaches.",
			   session->row.name);
	if (!task->agent.record.agent)
		return client_start(store, session, &plain, result, err);
	if (task->prompt && launch_types_prompt(&task->agent) &&
	    queue_prompt(task, store, session, err) < 0)
		return -1;
	if (!task->prompt && launch_takes_prompt(&task->agent) &&
	    inbox_take(store, session->row.id, &taken, err) < 0)
		return -1;
	const char *prompt = str_or(task->prompt, taken.text);
	auto_free char *told = prompt ? inbox_with_notices(session, prompt) : NULL;
	if (start_agent(task, store, session, told, result, err) == 0)
		return 0;
	if (inbox_put_back(store, &taken, &lost) < 0)
		store_note(store, "%s", lost.message);
	return -1;
}

int task_wake(struct store *store, struct session *session, bool attach,
	      struct client_result *result, struct error *err)
{
	AUTO(task) task = { .program = &(struct strv){ 0 }, .detach = !attach };
	bool was_live = false;

	/* It may be on its way out still. */
	if ((lock_is_held(store, LOCK_RUN, session->row.id) &&
	     client_stop(store, session, &was_live, err) < 0) ||
	    task_prepare(&task, store, session, err) < 0)
		return -1;
	return task_start(&task, store, session, result, err);
}

void task_wake_for_message(struct store *store, struct session *session)
{
	auto_error asleep = { 0 };

	if (session_load(store, session->row.id, session, NULL) == 0 && session->row.parked &&
	    task_wake(store, session, false, &(struct client_result){ 0 }, &asleep) < 0)
		store_note(store,
			   "The message stays queued, since the parked agent cannot be woken: %s",
			   asleep.message);
}

/* A message that is typed into an agent on its way out is lost. */
static void let_parking_end(struct store *store, struct session *session)
{
	enum { PATIENCE_MS = 15 * 1000, PAUSE_MS = 20 };
	int64_t deadline = clock_ms() + PATIENCE_MS;

	while (lock_is_held(store, LOCK_RUN, session->row.id) && clock_ms() < deadline &&
	       session_load(store, session->row.id, session, NULL) == 0 && session->row.parked)
		poll(NULL, 0, PAUSE_MS);
}

int task_send(struct store *store, struct session *session, struct message_row *message,
	      struct error *err)
{
	let_parking_end(store, session);
	if (inbox_add(store, session, message, err) < 0)
		return -1;
	task_wake_for_message(store, session);
	return 0;
}

void task_free(struct task *task)
{
	agent_free(&task->agent);
	free(task->prompt);
}
