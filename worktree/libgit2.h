/* libgit2, loaded and set up on first use. It reads history; it is no authority on a tree. */
#pragma once

#include <git2.h>

#include "base/dynlib.h"

#define LIBGIT2_FUNCTIONS(X)                                                                       \
	X(git_libgit2_init)                                                                        \
	X(git_repository_open_bare)                                                                \
	X(git_repository_is_shallow)                                                               \
	X(git_repository_free)                                                                     \
	X(git_oid_fromstr)                                                                         \
	X(git_graph_ahead_behind)

struct libgit2 {
	LIBGIT2_FUNCTIONS(DYNLIB_MEMBER)
};

/* NULL if it cannot be loaded. */
const struct libgit2 *libgit2_get(struct error *err);
