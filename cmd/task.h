/* What `new` and `run` share: choosing what runs in a session, and running it. */
#pragma once

#include "cmd/cli/args.h"
#include "sessions/agents/launch.h"
#include "sessions/config/config.h"
#include "sessions/supervisor/client.h"

extern const struct option_group task_option_group;

/* Start it zeroed. */
struct task {
	const struct args *args;
	struct agent agent; /* without record.agent, the task is a command or a shell */
	char *prompt;
};

/*
 * Decide from the options, and change nothing. For a session that exists, agent.record is loaded
 * first. `name` is the agent that was asked for, or NULL.
 */
int task_choose(struct task *task, const struct args *args, const struct config *config,
		const char *name, struct error *err);
/* Whether it could start, as far as can be told before a session is made for it. */
int task_check(const struct task *task, const struct store *store,
	       const struct sandbox_settings *settings, struct error *err);
/* Make the agent the session's own. It gets the prompt at its next run. */
int task_assign(struct task *task, struct store *store, struct session *session, struct error *err);
/* Run it. An agent that has no prompt is given the next queued message. */
int task_start(struct task *task, struct store *store, const struct session *session,
	       struct client_result *result, struct error *err);
void task_free(struct task *task);
