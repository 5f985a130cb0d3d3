/* The submodules that a commit names. It may be a stranger's, so .gitmodules is only data. */
#pragma once

#include "worktree/git/git.h"

struct gitlink {
	char *name, *path; /* neither has been checked */
	struct oid commit;
};

struct gitlinks {
	struct gitlink *items;
	size_t len, cap;
};

/* Each gitlink in `commit` that its .gitmodules gives a name. Nothing else there is read. */
int gitlinks_read(const struct git *host, const char *commit, struct gitlinks *links,
		  struct error *err);
void gitlinks_free(struct gitlinks *links);

/* Whether a name or path stays below the folder that it is joined to, and out of any .git. */
bool gitlink_text_is_safe(const char *text);
