/* Which processes are in a tree: by working folder, root, program, open file or mapping. */
#pragma once

#include <sys/types.h>

#include "base/mem.h"

struct tree_use {
	char *path;
	pid_t pid;
};

/* One look at every process that we may inspect, but for this one. */
struct tree_users {
	struct tree_use *items;
	size_t len, cap;
};

/* Record the uses of anything at or below one of `roots`, a NULL-terminated list. */
void tree_users_scan(struct tree_users *users, const char *const *roots);

/* A process that uses `dir` or anything below it, as "vim (pid 42)", or NULL. The caller frees. */
char *tree_users_find(const struct tree_users *users, const char *dir);

void tree_users_free(struct tree_users *users);
