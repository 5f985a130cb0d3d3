/*
 * A spare is a finished tree with its index, in a folder of its own, that waits to be renamed into
 * a new session. No agent ever sees it before that, so it holds no work and may go at any time.
 *
 *   tree/, index            what a checkout made, with its records `written` and `searched`
 *   copies/                 for a warm start, to be put into the tree once it is taken
 *   ready                   written last: the commit, the size, and all that shaped the files
 *
 * The caller keeps others away from the folder.
 */
#pragma once

#include "worktree/private/workspace.h"

/* In a spare's folder, and in that of the session that has just taken it. */
#define SPARE_COPIES "copies"

bool spare_is_ready(const char *dir);
/* The repository that it was made from, or NULL if it is not ready. The caller frees. */
char *spare_common_dir(const char *dir);

/* Make `spare` describe one in `dir`, with the repository, pool and base commit of `like`. */
void spare_locate(struct workspace *spare, const struct workspace *like, const char *dir);
/* Replace what is in its folder with the start of a spare. This adds to the pool. */
int spare_seed(const struct workspace *spare, bool has_crypt_key, struct error *err);
/* After checkout_new, which gives `bytes`: drop its git directory, and mark it as ready. */
int spare_finish(const struct workspace *spare, int64_t bytes, struct error *err);

/*
 * As checkout_new, if the spare in `dir` can become exactly the tree that `space` needs. Otherwise
 * *taken is false and `space` is untouched. Either way, the spare is no longer ready.
 */
int spare_take(const char *dir, const struct workspace *space, bool *taken, int64_t *bytes,
	       struct error *err);
