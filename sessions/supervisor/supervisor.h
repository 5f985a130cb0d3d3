/*
 * The process behind a live session. It holds the session's locks and its one sandbox, keeps its
 * commits flowing to the host, and ends with the last job.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "sandbox/keeper.h"

/* In the session's folder: the supervisor's standard error. */
#define SUPERVISOR_LOG "supervisor.log"

/* The hidden command that calls supervisor_run. */
#define SUPERVISOR_COMMAND "__supervise"

/* Standard input is the socket of the first client, which is also told of a failure to start. */
int supervisor_run(const char *store_root, int64_t session_id, struct error *err);
