/* Signs a commit on the host as git would there: with the user's format, program and key. */
#pragma once

#include "worktree/git/git.h"

/* The lines of an unsigned commit that say whose it is and what it holds. */
struct unsigned_commit {
	struct oids objects; /* its tree, and then its parents */
	char *committer;     /* "NAME <EMAIL>" */
	int64_t time;
};

/* Fails for a tag, and for any other text that is not a commit as git writes it. */
int unsigned_commit_parse(const char *text, struct unsigned_commit *commit, struct error *err);
void unsigned_commit_free(struct unsigned_commit *commit);

/* "NAME <EMAIL>" of whoever commits on the host. The caller frees *committer. */
int sign_committer(const struct git *host, char **committer, struct error *err);
/* `scratch` is a private folder. A failure has the signing program's own words. */
int sign_text(const struct git *host, const char *scratch, const char *text, struct buf *signature,
	      struct error *err);
