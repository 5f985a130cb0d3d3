/* Which of the host's files a session gets: what the steps that work that out have in common. */
#pragma once

#include <sys/types.h>

#include "sessions/config/sandbox.h"
#include "sessions/policy/own_secrets.h"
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
	struct secret_owners *owners;  /* gains what the end of the run must know; may be NULL */
};

/* Whether a rule that a person wrote grants exactly this path. */
bool access_names(const struct access *access, const char *path);
/* Fails once the policy has more than ACCESS_MAX_PATHS rules; `origin` added the last ones. */
int access_check_count(const struct access *access, const char *origin, struct error *err);
/* Mask a folder of the user's that cannot be searched: the agent could open it with chmod. */
void access_mask_unreadable(const struct access *access, const char *path);

/* Follows a path as the kernel does, and remembers the symbolic links on the way. */

struct resolved {
	char *path;        /* with no link in it; if missing, where it would be made */
	mode_t type;       /* S_IFDIR and so on; 0 if it does not exist */
	struct strv links; /* where each link is */
};

/* `path` is absolute. Fails for a loop, or a folder of the user's that cannot be entered. */
int resolve(const char *path, struct resolved *resolved, struct error *err);
void resolved_free(struct resolved *resolved);

/*
 * The link on the way that an agent could have made in order to lead a grant elsewhere, or NULL.
 * `writable` holds the folders that the session may write, besides its tree.
 */
const char *resolved_planted_link(const struct access *access, const struct resolved *resolved,
				  const struct strv *writable);
/* Add the rule, with the links that lead to its path. */
void resolved_show(const struct access *access, const struct resolved *resolved,
		   enum sandbox_effect effect, const char *origin);
