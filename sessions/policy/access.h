/* Which of the host's files a session gets: what the steps that work that out have in common. */
#pragma once

#include "sessions/config/sandbox.h"
#include "sessions/store/session.h"

enum {
	ACCESS_MAX_PATHS = 1000,     /* that rules match, mask and protect, in all */
	ACCESS_MAX_SEARCH = 500000,  /* folder entries read for one rule */
	ACCESS_QUICK_SEARCH = 100000 /* the same, for a search that may be cut short */
};

struct access {
	const struct store *store;
	const struct session *session;
	const struct sandbox_settings *settings;
	struct sandbox_policy *policy; /* gains rules and notes */
	bool preview;                  /* only look: change nothing */
};

/* Whether a rule that a person wrote grants exactly this path. */
bool access_names(const struct access *access, const char *path);
/* Fails once the policy has more than ACCESS_MAX_PATHS rules; `origin` added the last ones. */
int access_check_count(const struct access *access, const char *origin, struct error *err);
/* Mask a folder of the user's that cannot be searched: the agent could open it with chmod. */
void access_mask_unreadable(const struct access *access, const char *path);
