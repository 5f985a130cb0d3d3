/* A session's effective policy, as rows that a person or a script can read. */
#pragma once

#include "sessions/config/sandbox.h"
#include "sessions/store/session.h"

struct report_row {
	char *subject;
	const char *effect;
	char *origin;
};

struct report_rows {
	struct report_row *items;
	size_t len, cap;
};

struct policy_report {
	bool sandboxed;
	char *host; /* the machine on which commands run */
	struct strv mechanisms;
	struct report_rows switches;
	struct report_rows rules; /* about paths, as they were written */
	struct report_rows paths; /* the mount plan */
	struct report_rows domains;
	struct report_rows ports;
	struct report_rows peers;
	struct report_rows credentials;
	struct report_rows git_settings; /* those of the user's that it did not get */
	struct report_rows env;
	struct strv notes;
	struct strv not_enforced;
};

/* What the next start would apply. Changes nothing, and fails where that start would. */
int policy_report_make(const struct store *store, const struct session *session,
		       const struct sandbox_settings *settings, struct policy_report *report,
		       struct error *err);
void policy_report_free(struct policy_report *report);
