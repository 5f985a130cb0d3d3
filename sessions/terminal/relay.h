/*
 * Stands between the user's standard streams and a job. The job gets new pipes or a terminal of its
 * own, never our descriptors: through those it could reopen a file, or type into the user's shell.
 */
#pragma once

#include <termios.h>

#include "base/wire.h"
#include "sandbox/job.h"
#include "sessions/terminal/log.h"
#include "sessions/terminal/replay.h"
#include "sessions/terminal/stream.h"

struct relay {
	struct stream streams[3];
	int job_ends[3]; /* for the job; -1 stands for its terminal */
	bool uses_terminal;
	int terminal; /* the job's, once it runs */
	bool is_raw;  /* the user's terminal is, and `modes` are what it had before */
	struct termios modes;
	bool is_run;
	struct stream_tap tap; /* on a run's output */
	struct log log;        /* of a run on pipes */
	struct escape scanner;
	struct modes screen; /* what a run on a terminal has set in the user's */
	bool has_detached;
};

/* The initial value of a relay, which has no streams yet. */
#define RELAY_CLOSED                                                                               \
	((struct relay){ .streams = { STREAM_CLOSED, STREAM_CLOSED, STREAM_CLOSED },               \
			 .job_ends = { -1, -1, -1 },                                               \
			 .terminal = -1,                                                           \
			 .log = LOG_CLOSED })

/* Make the pipes, and put into `spec` the streams and size, which stay the relay's. */
int relay_open(struct relay *relay, bool headless, struct job_spec *spec, struct error *err);
/* Mark the relay as a run's: on pipes it then writes the log, and on a terminal it can detach. */
void relay_serve_run(struct relay *relay, const struct session *session);

/*
 * Relay streams and signals until the supervisor reports the end and all output is written.
 * Takes over `terminal`, which for a run is the line to its console. Leaves that last message in
 * `done`, unless it sets has_detached.
 */
int relay_run(struct relay *relay, int supervisor, int terminal, struct wire_message *done,
	      struct error *err);

void relay_free(struct relay *relay);
