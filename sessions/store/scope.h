/* Which repository a command is about, and which of its sessions a name means. */
#pragma once

#include "sessions/store/session.h"
#include "worktree/git/repo.h"

struct scope {
	struct repo repo;   /* zeroed outside any repository */
	int64_t repo_id;    /* 0 if the store does not know it */
	int64_t session_id; /* of the session whose folder we are in, or 0 */
	char *why_none;     /* outside any repository: git's reason */
};

/* Find the repository and the session that the working folder is in. */
int scope_find(struct store *store, struct scope *scope, struct error *err);
/* Look up the repository's id again, which it gets only with its first session. */
int scope_refresh(struct store *store, struct scope *scope, struct error *err);
void scope_free(struct scope *scope);

/* The id of the session whose folder or adopted tree holds `path`, or 0. It may have no row. */
int scope_session_at(struct store *store, const char *path, int64_t *id, struct error *err);

/* The repository's sessions in any state; outside one, or with `all`, every repository's. */
int scope_sessions(struct store *store, const struct scope *scope, bool all, struct sessions *list,
		   struct error *err);

/* The short names of the repository's branches, or of all its refs, sorted. None outside one. */
int scope_ref_names(const struct scope *scope, bool branches_only, struct strv *names,
		    struct error *err);

enum name_preference {
	PREFER_PRESENT, /* else the one removed last */
	PREFER_REMOVED, /* the one removed last, else the present one */
};

/* By name or by id. Outside a repository, a name must be unique among all of them. */
int scope_resolve(struct store *store, const struct scope *scope, const char *name,
		  enum name_preference preference, struct session *session, struct error *err);
