/*
 * Tool calls. Each runs its command as a child, so that others are served meanwhile, it can be
 * cancelled, and nothing that it prints can reach the protocol's stream.
 */
#pragma once

#include "base/proc.h"
#include "cmd/mcp/protocol.h"
#include "cmd/mcp/roster.h"
#include "cmd/mcp/tools.h"

enum { CALLS_MAX = 32 };

struct call {
	const struct tool *tool;
	struct ticket ticket;
	struct proc_child child;
	int output, diagnostics; /* files in memory */
	bool adds_live;          /* it starts or wakes a session */
	bool is_cancelled;
};

/* The caller sets `max_live`, and zeroes the rest. */
struct calls {
	struct call items[CALLS_MAX]; /* those under way */
	size_t len;
	struct roster roster;
	size_t max_live;
};

/* Reply at once, or add a call that takes over the ticket. */
void calls_begin(struct calls *calls, struct ticket *ticket, const cJSON *params);
/* Reply for a call whose child has ended. The last call takes its place. */
void calls_finish(struct calls *calls, size_t index);
/* It gets no reply. One that creates or changes a session still runs to its end. */
void calls_cancel(struct calls *calls, const cJSON *id);
/* Cancel all that need not run to their end. */
void calls_wind_down(struct calls *calls);
void calls_free(struct calls *calls);
