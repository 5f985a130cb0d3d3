/*
 * A sandbox: fresh namespaces whose pid 1 starts jobs on request. It ends, with every process in
 * it, when it is freed or when the process that started it dies.
 */
#pragma once

#include "base/proc.h"
#include "sandbox/policy.h"

struct sandbox {
	struct proc_launcher launcher; /* for proc_run, to run a program inside */
	pid_t keeper;                  /* our child, which ends after all else; 0 if not started */
	int control;                   /* our socket to pid 1; hangs up if that dies */
	char *home; /* what every job gets as HOME; NULL to leave that as it is */
};

/*
 * Returns once the confinement is complete. If any part fails, nothing runs, and the error names
 * the step and, where it is known, the fix. Safe to call from any thread.
 */
int sandbox_start(struct sandbox *sandbox, const struct sandbox_policy *policy, struct error *err);

/*
 * The same in three steps, for a caller with other work to do while the namespaces and then the
 * mounts are made. A step that fails frees the sandbox. No job can start before it is confined.
 */
int sandbox_begin(struct sandbox *sandbox, struct error *err);
int sandbox_confine(struct sandbox *sandbox, const struct sandbox_policy *policy,
		    struct error *err);
int sandbox_await(struct sandbox *sandbox, struct error *err);

/* The same job control with no confinement at all, for sessions that the user made so. */
int sandbox_start_unconfined(struct sandbox *sandbox, struct error *err);

/* A TCP socket, not yet bound or connected, in the sandbox's network. Safe from any thread. */
int sandbox_socket(const struct sandbox *sandbox, int family, struct error *err);

/* Give the jobs that start from now on this RLIMIT_NPROC. 0 is none. */
int sandbox_limit_processes(const struct sandbox *sandbox, int most, struct error *err);

/* Kill everything inside and wait until it is gone, but not for the namespaces to be undone. */
void sandbox_empty(struct sandbox *sandbox);

/* Kill everything inside and wait until all is gone. Does nothing to a zeroed sandbox. */
void sandbox_free(struct sandbox *sandbox);
