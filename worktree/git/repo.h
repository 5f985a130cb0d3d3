/* The user's repository, on the host. */
#pragma once

#include "base/strv.h"
#include "worktree/git/refs.h"

/* Paths are owned, absolute and free of symbolic links. */
struct repo {
	char *common_dir;
	char *path;      /* the main checkout, or common_dir if there is none */
	char *git_dir;   /* of the checkout that we were started in */
	bool unattended; /* nobody is there to answer a remote's prompt */
};

/* Find the repository around the working folder. The error gives git's reason if there is none. */
int repo_discover(struct repo *repo, struct error *err);
void repo_free(struct repo *repo);

/* The top of the checkout around the working folder. Fails in a bare repository. */
int repo_find_top(char **top, struct error *err);

/* The commit that `revision` names, seen from git_dir; unset if there is none. */
int repo_resolve(const struct repo *repo, const char *revision, struct oid *commit,
		 struct error *err);
/*
 * What is checked out in git_dir. The branch has no refs/heads/, and is NULL if HEAD is detached.
 * The commit is unset on a branch that has none yet.
 */
int repo_head(const struct repo *repo, struct oid *commit, char **branch, struct error *err);

/* Git on the host that may use the network; and the same for one that is set up already. */
void repo_git_for_remotes(const struct repo *repo, struct git *git);
void repo_reach_remotes(const struct repo *repo, struct git *git);

/* Update the remote-tracking branches of `remote`, with the user's own credentials. */
int repo_fetch(const struct repo *repo, const char *remote, struct error *err);
int repo_remote_names(const char *common_dir, struct strv *names, struct error *err);
/* For choosing advice: false if git cannot tell. */
bool repo_lacks_remote(const char *common_dir);
