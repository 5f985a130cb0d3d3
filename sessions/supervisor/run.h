/* A session's run, as its supervisor sees it: the first job, and any follow-ups. */
#pragma once

#include "sessions/supervisor/connection.h"

/* Zeroed while there is none. */
struct run {
	struct console *console;
	bool is_headless;
	bool has_prompt;
	/* What a headless run's follow-ups start with. */
	char *cwd;
	struct strv env;
	int stdio[3];
};

bool run_is_requested_by(const struct wire_message *request);
/* Start it as the connection's job, and tell the client. */
int run_start(struct run *run, const struct session *session, struct sandbox *sandbox,
	      struct connection *connection, const struct wire_message *request, struct error *err);
/* Give the connection of a headless run, whose job has ended, another. */
int run_follow_up(const struct run *run, struct sandbox *sandbox, struct connection *connection,
		  const char *const *argv, struct error *err);
/* Send the client the last output, once no job will follow. */
void run_end_output(const struct run *run, struct connection *connection);
void run_free(struct run *run);
