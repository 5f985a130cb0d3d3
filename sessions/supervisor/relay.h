/*
 * Stands between the user's standard streams and a job. The job gets new pipes or a terminal of its
 * own, never our descriptors: through those it could reopen a file, or type into the user's shell.
 */
#pragma once

#include <termios.h>

#include "base/wire.h"
#include "sandbox/job.h"
#include "sessions/supervisor/stream.h"

struct relay {
	struct stream streams[3];
	int job_ends[3]; /* for the job; -1 stands for its terminal */
	bool uses_terminal;
	int terminal; /* the job's, once it runs */
	bool is_raw;  /* the user's terminal is, and `modes` are what it had before */
	struct termios modes;
};

/* Make the pipes, and put into `spec` the streams and size, which stay the relay's. */
int relay_open(struct relay *relay, struct job_spec *spec, struct error *err);

/*
 * Relay streams and signals until the supervisor reports the end and all output is written.
 * Takes over `terminal`. Leaves that last message in `done`.
 */
int relay_run(struct relay *relay, int supervisor, int terminal, struct wire_message *done,
	      struct error *err);

/* Only after relay_open, which need not have succeeded. */
void relay_free(struct relay *relay);
