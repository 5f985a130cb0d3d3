/* Where a new session starts: its name, its branch and its base commit. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/config/flags.h"
#include "sessions/store/names.h"
#include "sessions/store/scope.h"

struct start_request {
	const char *name;     /* NULL to make one up */
	const char *prompt;   /* what a name is made up from; may be NULL */
	const char *base;     /* NULL for the current HEAD */
	bool base_is_default; /* from the settings, so an existing branch may override it */
	const char *commit;   /* if given, start here, and take `base` as a name only */
	const char *branch;   /* NULL for the prefix of the settings, and the name */
	bool fetch;
	bool is_offline; /* download nothing, even for a given commit */
	enum session_mode mode;
	bool sandboxed;
	bool spare;         /* take the spare tree, if there is one that fits */
	bool with_changes;  /* bring the uncommitted work of the checkout that we stand in */
	const char *folder; /* where its runs start, from the top of the tree; NULL for the top */
	bool needs_folder;  /* if the tree lacks it, fail rather than start at the top */
	enum warmth warm;
	warm_progress *progress; /* may be NULL */
	const struct policy_flags *flags;
	const struct config *config; /* the settings, with those flags */
};

/* Fails with a usage error. It needs no repository. */
int start_check_branch(const char *branch, struct error *err);

/* Set the row's base and base_commit. This may use the network. */
int start_find_base(struct store *store, const struct scope *scope,
		    const struct start_request *request, struct session_row *row,
		    struct error *err);

/* Then set its name, branch and owns_branch. The caller has read `host_refs` under LOCK_REPO. */
int start_claim_names(struct store *store, const struct start_request *request,
		      const struct refs *host_refs, struct session_row *row, struct error *err);

/* Fails if a session of that repository that is not removed has this name. */
int start_check_name_free(struct store *store, int64_t repo_id, const char *name,
			  struct error *err);
