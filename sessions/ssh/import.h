/*
 * The receiving end of `fetch --host`. A session's refs go below refs/sandboxes/NAME@HOST/, where
 * no local session's can be, since no name has an '@'. See sessions/ssh/fetch_protocol.h.
 */
#pragma once

#include "worktree/git/refs.h"

/* What became of one session. */
struct arrival {
	char *name;
	char *prefix;
	struct refs refs;
	size_t lfs_lacking;   /* objects that its commits point to, and that neither end has */
	bool moves_submodule; /* whose commits are not fetched */
	bool unrelated;       /* it is of another repository, which `failure` explains */
	struct error failure;
};

struct arrivals {
	struct arrival *items;
	size_t len, cap;
};

/*
 * `words` make the host run FETCH_PROTOCOL_COMMAND. *status is its exit status: unless that is 0,
 * it has explained on standard error. What arrived is added even if the connection then fails.
 */
int import_sessions(const char *common_dir, const char *host, const char *const *words,
		    struct arrivals *arrivals, int *status, struct error *err);
void arrivals_free(struct arrivals *arrivals);
