/* A session that is being made, and the steps of create.c that have files of their own. */
#pragma once

#include "sessions/lifecycle/start.h"
#include "sessions/store/locks.h"
#include "worktree/private/seed.h"

struct creation {
	struct store *store;
	const struct start_request *request;
	const struct repo *repo;
	struct session *session;
	struct lock change;
	struct seed_source source;
	bool took_spare;
	bool is_warm;
};

/* git_setup.c: the user's git set-up. */
bool git_setup_may_have_crypt_key(const struct creation *creation);
int git_setup_find_programs(const struct creation *creation, struct error *err);
/* Whatever of it the session goes without, apart from credentials. */
void git_setup_say_what_is_withheld(const struct creation *creation);

/*
 * extras.c: what the tree gets beyond its commit, which is uncommitted work, a warm start and the
 * files of .worktreeinclude. *tree_bytes grows, or becomes negative if the tree has to be measured.
 */
int extras_add(struct creation *creation, int64_t *tree_bytes, struct error *err);
