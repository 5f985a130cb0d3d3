/* Runs one command in a sandbox that has no supervisor, on this process's standard streams. */
#pragma once

#include "sandbox/job.h"

/* `spec` has its argv, env and cwd. Succeeds with the command's status, as a shell reports it. */
int foreground_run(struct sandbox *sandbox, struct job_spec spec, int *status, struct error *err);
