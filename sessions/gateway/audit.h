/*
 * What left a session's sandbox, or was refused. It is kept in the session's folder, as lines of
 * JSON. Allowed connections, refusals and the rest each have two files, so that a flood of one
 * cannot push out the others.
 */
#pragma once

#include <time.h>

#include "worktree/private/workspace.h"

enum { AUDIT_FILE_BYTES = 256 * 1024, AUDIT_REPEAT_SECONDS = 60 };

enum audit_kind { AUDIT_CONNECTION, AUDIT_PUSH, AUDIT_FETCH, AUDIT_SIGNATURE, AUDIT_REQUEST };

struct audit_entry {
	int64_t time_us;
	char *kind, *target;
	bool allowed;
};

struct audit {
	struct audit_entry *items;
	size_t len, cap;
};

/* From any thread. A connection that was recorded within AUDIT_REPEAT_SECONDS is not recorded
 * again. */
void audit_record(const struct workspace *space, enum audit_kind kind, const char *target,
		  bool allowed);
/* Oldest first. The targets are an agent's choice. *has_gap says whether older entries have made
 * room. */
int audit_load(const struct workspace *space, struct audit *audit, bool *has_gap,
	       struct error *err);
void audit_free(struct audit *audit);
