/*
 * A warm start: a new tree gets a private copy of what the main checkout has installed or built.
 * Whatever cannot be copied rightly is left out with a note.
 */
#pragma once

#include "base/path.h"
#include "worktree/private/workspace.h"

/* Lists in the session's folder: what was copied, and where copied environments have their Python.
 */
#define WARM_RECORD "warmed"
#define WARM_INTERPRETERS "interpreters"

enum warmth {
	WARM_NONE,
	WARM_DEPENDENCIES,
	WARM_ALL, /* build output too */
};

typedef void warm_progress(const char *doing, const char *name, size_t done, size_t total);

/* The caller sets the first four, and zeroes the rest. */
struct warm {
	enum warmth warmth;
	const struct path_test *denied; /* may be NULL */
	warm_progress *progress;        /* may be NULL */
	const struct workspace
		*sibling; /* copy from this session's tree, and not the checkout; or NULL */

	struct strv copied; /* sorted paths in the tree */
	struct strv notes;
	int64_t bytes;
};

/* The tree must be checked out, and nothing may be running in it. */
int warm_copy(const struct workspace *space, struct warm *warm, struct error *err);
/* Make the copies in a spare's folder, from where warm_copy takes those that are still the same. */
void warm_stage(const struct workspace *spare, struct warm *warm);
void warm_free(struct warm *warm);
