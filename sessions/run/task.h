/* What `new` and `run` share: choosing what runs in a session, and running it. */
#pragma once

#include "db/messages.h"
#include "sessions/agents/launch.h"
#include "sessions/config/config.h"
#include "sessions/supervisor/client.h"

struct task {
	/* The caller sets these, and zeroes the rest. */
	const char *asked_agent;    /* NULL for the session's own, or that of the settings */
	const struct strv *program; /* a command, or more arguments for the agent; may be empty */
	char *prompt;               /* the task frees it; may be NULL */
	bool headless;
	bool detach;
	bool interactive; /* a person is at the terminal */

	struct agent agent; /* without record.agent, the task is a command or a shell */
};

/* Choose the agent, if any, and change nothing. */
int task_choose(struct task *task, const struct config *config, struct error *err);
/* Whether it could start, as far as can be told before a session is made for it. */
int task_check(const struct task *task, const struct store *store,
	       const struct sandbox_settings *settings, struct error *err);
/* Make the agent the session's own. It gets the prompt at its next run. */
int task_assign(struct task *task, struct store *store, struct session *session, struct error *err);
/* Fails while another process runs its `setup`. */
int task_check_set_up(const struct store *store, const struct session *session, struct error *err);
/* For a session that exists: task_choose, task_check and task_assign. */
int task_prepare(struct task *task, struct store *store, struct session *session,
		 struct error *err);
/* Run it. An agent that has no prompt is given the next queued message. */
int task_start(struct task *task, struct store *store, const struct session *session,
	       struct client_result *result, struct error *err);
/* Start a parked session's agent again, in the background unless `attach`. */
int task_wake(struct store *store, struct session *session, bool attach,
	      struct client_result *result, struct error *err);
/* If it is parked, wake it for a message that waits. If it cannot be woken, a note says so. */
void task_wake_for_message(struct store *store, struct session *session);
/* Queue a message, and do that. */
int task_send(struct store *store, struct session *session, struct message_row *message,
	      struct error *err);
void task_free(struct task *task);
