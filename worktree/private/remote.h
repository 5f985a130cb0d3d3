/* A clone's sandbox-NAME remote, through which plain `git fetch` reads it from inside a sandbox. */
#pragma once

#include "worktree/git/git.h"
#include "worktree/private/workspace.h"

/* Fails if the user has a remote of that name. */
int remote_add(const struct workspace *space, struct error *err);
/* Leaves a remote of that name that is not this session's, and the mirror. `with_refs` takes
 * refs/remotes/ too. */
int remote_remove(const struct workspace *space, bool with_refs, struct error *err);

/* Whether the remote is there, and the program that it runs is too. */
int remote_is_usable(const struct workspace *space, bool *usable, struct error *err);

/* Be the remote's upload-pack, on standard input and output. */
int remote_serve(const struct workspace *space, struct error *err);

/* Flush the user's config. `git config` does not, so a power cut could leave it empty. */
int remote_flush_config(const struct git *host, struct error *err);
