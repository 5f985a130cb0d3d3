/* One command in a sandbox, with a session and a process group of its own. */
#pragma once

#include <sys/ioctl.h>

#include "sandbox/sandbox.h"

struct job_spec {
	const char *const *argv;
	const char *const *env;
	const char *cwd;
	/* Standard streams. Each -1 stands for one new terminal, which then controls the job. */
	int stdio[3];
	struct winsize size; /* of that terminal */
};

struct job {
	int channel;  /* readable when job_next_event has something */
	int terminal; /* the master side of the job's terminal, or -1 */
	int pidfd;    /* of a job without a terminal, or -1 */
};

#define JOB_NONE ((struct job){ .channel = -1, .terminal = -1, .pidfd = -1 })

enum job_event_kind {
	JOB_STOPPED, /* by Ctrl-Z or a signal; SIGCONT resumes it */
	JOB_EXITED,
};

struct job_event {
	enum job_event_kind kind;
	int status; /* of JOB_EXITED, as a shell reports it: 128 + signal, 126, 127 */
	int cpu_ms; /* likewise, with that of the children that it waited for */
};

int job_start(struct sandbox *sandbox, const struct job_spec *spec, struct job *job,
	      struct error *err);

/* Signal the job's process group. */
int job_signal(const struct job *job, int number, struct error *err);

/* Blocks. A job whose sandbox vanished has exited as if by SIGKILL. */
void job_next_event(const struct job *job, struct job_event *event);

/* Close its descriptors. A job that still runs is killed, with its process group. */
void job_free(struct job *job);
