/* Follows a path as the kernel does, and remembers the symbolic links on the way. */
#pragma once

#include <sys/types.h>

#include "sessions/policy/access.h"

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
