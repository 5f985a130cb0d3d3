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
	X(git_odb_open)                                                                            \
	X(git_odb_free)                                                                            \
	X(git_repository_wrap_odb)                                                                 \
	X(git_commit_lookup)                                                                       \
	X(git_commit_tree)                                                                         \
	X(git_commit_free)                                                                         \
	X(git_tree_free)                                                                           \
	X(git_tree_entry_bypath)                                                                   \
	X(git_tree_entry_id)                                                                       \
	X(git_tree_entry_filemode)                                                                 \
	X(git_tree_entry_free)                                                                     \
	X(git_blob_lookup)                                                                         \
	X(git_blob_is_binary)                                                                      \
	X(git_blob_rawcontent)                                                                     \
	X(git_blob_rawsize)                                                                        \
	X(git_blob_free)                                                                           \
	X(git_merge_file)                                                                          \
	X(git_merge_file_result_free)

struct libgit2 {
	LIBGIT2_FUNCTIONS(DYNLIB_MEMBER)
};

/* NULL if it cannot be loaded. */
const struct libgit2 *libgit2_get(struct error *err);
