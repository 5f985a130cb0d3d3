/* Makes a private git directory from the host's repository. No agent may be running in it. */
#pragma once

#include "worktree/git/refs.h"
#include "worktree/git/session_config.h"
#include "worktree/private/workspace.h"

/* All the refs and settings of the host's repository. Start it zeroed. */
struct seed_source {
	struct refs refs;
	struct git_settings settings;
	const char *git_dir; /* borrowed */
	bool short_list;     /* the caller may set these two: see session_config.h */
	bool has_crypt_key;
};

/* `git_dir` is that of the worktree whose own settings and sparse patterns count. */
int seed_source_read(struct seed_source *source, const char *common_dir, const char *git_dir,
		     struct error *err);
void seed_source_free(struct seed_source *source);

/* A whole new one, on the session's branch at its base commit, with no index yet. */
int seed_git_dir(const struct workspace *space, const struct seed_source *source,
		 struct error *err);

/*
 * Give `git_dir` new, empty objects that borrow from the pool, and the host's refs with `own` over
 * them. Whatever objects and refs it had are deleted.
 */
int seed_objects_and_refs(const struct workspace *space, const char *git_dir,
			  const struct refs *own, struct error *err);
/* Delete the objects and refs of `git_dir`. */
int seed_drop_objects_and_refs(const char *git_dir, struct error *err);

/* Unless it is there, make a git directory with only the user's settings, ignore rules and
 * attributes. */
int seed_rules(const struct workspace *space, const char *git_dir, struct error *err);
