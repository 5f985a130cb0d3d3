/* Where one session's files and refs are. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "sandbox/policy.h"

/* Where a clone's .git file points: a path that exists only inside the sandbox. */
#define WORKSPACE_CLONE_LINK "/run/sessions/git"
/* Below a submodule's durable refs: those of its host side. */
#define WORKSPACE_HOST_SIDE "host/"

/* In the session's folder, from the user's git set-up as it was when the session was made. */
#define WORKSPACE_GLOBAL_CONFIG "global-config"
#define WORKSPACE_GLOBAL_ATTRIBUTES "global-attributes"
#define WORKSPACE_WITHHELD "withheld"   /* a list: each setting's key, and then the reason */
#define WORKSPACE_SIGNS "signs"         /* exists if the user signs commits */
#define WORKSPACE_CRYPT "has-crypt-key" /* exists if it was given the key of git-crypt */
/* Inside, a link to the private git directory, for settings that must outlast a move of the store.
 */
#define WORKSPACE_GIT_LINK "/run/sessions/git-dir"
#define WORKSPACE_ATTRIBUTES_INSIDE "/run/sessions/git-attributes"

/* In the session's folder: see submodule.h. */
#define WORKSPACE_MODULES "modules"

/* The user's settings for what removal may drop. */
struct drop_rules {
	struct strv caches; /* globs for ignored folders that only a tool writes */
	int64_t keep_up_to; /* bytes of scratch; negative for no limit */
};

/* All strings are owned, and all paths absolute. */
struct workspace {
	bool linked;      /* a linked worktree of the host's repository, rather than a clone */
	bool direct;      /* the user's own checkout: it has no private git directory and no pool */
	bool confined;    /* false only if the user made the session with no sandbox */
	char *common_dir; /* the host's git directory */
	char *checkout;   /* the main one, or common_dir if there is none */
	char *tree;
	char *link; /* where the tree's .git file points; on the host, unless it is a clone */
	char *pool; /* the objects that the private git directory borrows */
	char *dir;  /* the session's folder, which holds the next four */
	char *private_git_dir; /* the private git directory */
	char *home;
	char *tmp;
	char *archive;
	char *branch; /* refs/heads/... */
	char *base_commit;
	char *durable; /* refs/sessions/ID/ */
	char *remote;  /* sandbox-NAME */
	char *mirror;  /* refs/sandboxes/NAME/ */

	const struct drop_rules *rules;  /* borrowed; without any, all scratch is kept */
	const struct workspace *session; /* set in a submodule's: the whole session's; borrowed */
};

/* Fill in all that follows from the session's folder, id and name. */
void workspace_name(struct workspace *space, const char *dir, int64_t id, const char *name);
void workspace_free(struct workspace *space);

/* Where the tree and the private git directory are for now, during removal and restore. */
struct workspace_place {
	const char *tree; /* NULL to do without */
	const char *private_git_dir;
	bool with_home; /* a confined git shows the private home and temp folder too, at their host
			   paths */
};

struct workspace_place workspace_usual_place(const struct workspace *space);

/*
 * A session with the same paths finds its git directory, inside, where the host does. That leaves
 * the main checkout's path free to be a link to the tree. One without has its git directory at
 * `link`.
 */
int workspace_use_same_paths(const struct workspace *space, struct error *err);
bool workspace_has_same_paths(const struct workspace *space);
const char *workspace_git_inside(const struct workspace *space);

/* The git directory that the session's commands use. Without a sandbox, a worktree's use the host
 * side. */
const char *workspace_agents_git_dir(const struct workspace *space);

/* Where a run starts: the tree, or a folder in it that was chosen for good. The caller frees. */
char *workspace_start_folder(const struct workspace *space);
/* `folder` is relative to the top of the tree. */
int workspace_set_start_folder(const struct workspace *space, const char *folder,
			       struct error *err);

/* The whole session's: `space` itself, unless that is a submodule's. */
const struct workspace *workspace_session(const struct workspace *space);
/* The repository that holds the branches of a worktree's host side. A submodule's has its own. */
const char *workspace_host_side_refs(const struct workspace *space);

/* Fails unless the tree is there and its .git file is the one that we wrote. */
int workspace_check(const struct workspace *space, const struct workspace_place *place,
		    struct error *err);
/* Fails unless the pool is there to be mounted, which is all that a bare sandbox needs. */
int workspace_check_pool(const struct workspace *space, struct error *err);

/* Grant the tree at its usual path, with the private git directory where its .git file points.
 * For a direct session, see direct_grant. */
void workspace_grant(const struct workspace *space, const struct workspace_place *place,
		     enum sandbox_access tree_access, struct sandbox_policy *policy);
