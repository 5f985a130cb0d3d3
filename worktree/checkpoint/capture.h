/*
 * Reads a tree as it is into the vault. We read the files ourselves, through no link, so no filter
 * or line-end rule touches them. Which untracked files count is up to the tree's .gitignore files
 * and the user's own rules: the agent's config, exclude file and index flags have no say.
 */
#pragma once

#include "base/path.h"
#include "worktree/checkpoint/state.h"
#include "worktree/checkpoint/vault.h"
#include "worktree/private/confined_git.h"
#include "worktree/private/submodule.h"

enum { CAPTURE_MAX_FILE_BYTES = 50 * 1000 * 1000 };

/* The session's own repository, or one of its submodules. Paths are from its own top. */
struct captured_repo {
	const struct submodule *submodule; /* NULL for the session's own */
	char *prefix;                      /* empty, or the submodule's path and a slash */
	int top;
	struct entries files;
	struct entries index;
	struct strv sparse; /* sorted: in the index, and rightly absent from the tree */
	struct timespec read_at;
};

/* The caller sets the first three, and zeroes the rest. It must not be moved once it is open. */
struct capture {
	const struct path_test *denied; /* these are not read; may be NULL */
	bool hides_secrets;             /* nor are untracked .env files */
	const struct tree_state
		*also; /* its paths are read even if git ignores them; may be NULL */

	struct vault vault;
	struct tree_state state;
	struct {
		struct captured_repo *items; /* in the order of the state's */
		size_t len, cap;
	} repos;
	struct strv unread; /* sorted: those of the state's left_out that hold changes */
	struct strv large;  /* and those of them that are too large */

	struct submodules submodules;
	char *rules_dir;
	struct confined_git rules, agent; /* opened on first use */
};

int capture_open(struct capture *capture, const struct workspace *space, struct error *err);
/* Read the tree, again if it has been read before. */
int capture_take(struct capture *capture, struct error *err);
void capture_free(struct capture *capture);

/* Git on one repository's files, confined: with the user's rules, or with the agent's git
 * directory. */
int capture_rules_git(struct capture *capture, const struct captured_repo *repo, struct git *git,
		      struct error *err);
int capture_agent_git(struct capture *capture, const struct captured_repo *repo, struct git *git,
		      struct error *err);
/* Add the files that the rules do not ignore, tracked or not. A nested repository ends with a
 * slash. */
int capture_list_unignored(struct capture *capture, const struct captured_repo *repo,
			   struct strv *paths, struct error *err);
/* The workspace whose git directory and pool that repository has. */
const struct workspace *capture_space(const struct capture *capture,
				      const struct captured_repo *repo);
