/*
 * What SESSIONS_TRACE shows, and what a process with no user at its side logs. SESSIONS_TRACE is an
 * absolute path to append to, or 1 for standard error. Each line has the time
 * and the process, and no secret (base/secrets.h). Any thread may call.
 */
#pragma once

#include <stdint.h>

#include "base/clock.h"
#include "base/mem.h"

enum { TRACE_LOG_LIMIT = 256 * 1024 };

#define TRACE_PROBLEM "error: "

void trace(const char *format, ...) PRINTF_LIKE(1, 2);
/* `what` says where it ran or how it ended. */
void trace_program(const char *const *argv, const char *what, ...) PRINTF_LIKE(2, 3);

/* Traces how long the rest of this function takes. */
#define TRACE_STEP() AUTO(trace_step) traced_step = { __func__, clock_ms() }

struct trace_step {
	const char *name;
	int64_t began;
};

void trace_step_free(struct trace_step *step);

/* Standard error is a log, open for appending. It starts afresh at TRACE_LOG_LIMIT. */
void trace_use_log(void);
/* Write a line there that starts with TRACE_PROBLEM. */
void trace_problem(const char *text);
