/* .worktreeinclude: ignored files of the main checkout that every new tree should have too.
 * It has the syntax of .gitignore, and git does the matching. */
#pragma once

#include "base/error.h"
#include "base/path.h"
#include "base/strv.h"
#include "worktree/private/workspace.h"

enum { INCLUDE_MAX_BYTES = 256 * 1024 };

/* Adds to `named` those of `paths`, which are relative to the top of a tree, that the file in the
 * main checkout names. They need not exist. Without such a file, nothing is added or started. */
int include_select(const struct workspace *space, const struct strv *paths, struct strv *named,
		   struct error *err);

/* A direct session could write the file, and so lift its own masks. It goes by this copy. */
int include_freeze(const struct workspace *space, struct error *err);

/* The caller sets `denied` and `no_secrets`. The lists are relative to the top of the tree. */
struct inclusion {
	const struct path_test *denied; /* may be NULL */
	bool no_secrets;                /* withhold `.env` files */
	struct strv copied;
	struct strv withheld; /* by `denied` or `no_secrets` */
	struct strv skipped;  /* repositories, and paths at which the tree has something */
};

/* Copies the main checkout's ignored files that it names into the session's new tree: by reflink
 * where possible, with their modes, and links as links. What the tree has already is left alone,
 * and nothing is written through a link. */
int include_copy(const struct workspace *space, struct inclusion *inclusion, struct error *err);
void inclusion_free(struct inclusion *inclusion);

/* A regular file that include_copy made. */
struct included {
	const char *path;
	const char *stamp; /* spares reading it, while neither it nor its source has changed */
};

struct included_files {
	struct included *items;
	size_t len, cap;
	struct strv record;
};

void include_list(const struct workspace *space, struct included_files *files);
void included_files_free(struct included_files *files);
/* Whether the main checkout still has the same bytes and mode. Both folders are open. */
bool include_is_unchanged(int checkout, int tree, const struct included *file);
/* Copy one into the archive's tree, unless it is there. *gone says that the checkout has none. */
int include_copy_again(const struct workspace *space, int tree, const char *path, bool *gone,
		       struct error *err);
