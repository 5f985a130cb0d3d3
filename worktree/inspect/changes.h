/* What a session has changed since it left its base, uncommitted and untracked files included. */
#pragma once

#include <stdbool.h>

#include "worktree/inspect/tree_scan.h"

enum change_kind {
	CHANGE_ADDED,
	CHANGE_MODIFIED,
	CHANGE_DELETED,
};

struct change {
	char *path;
	enum change_kind kind;
};

struct changes {
	struct oid merge_base;
	int64_t commits; /* since then */
	struct change *items;
	size_t len, cap;
};

/*
 * `base` is the name that the session was made from, as the private git directory now has it. The
 * files in the scan's submodules count too. `patch`, unless NULL, gets what `git apply` takes.
 */
int changes_list(const struct confined_git *confined, const struct tree_scan *scan,
		 const char *base, struct changes *changes, struct buf *patch, struct error *err);
const char *change_kind_name(enum change_kind kind);
void changes_free(struct changes *changes);

/* Files whose content git, an editor, an agent or a build on the host may run. */
/* By its path from the top of a tree alone. `hooks_path` is core.hooksPath, or NULL. */
bool runnable_on_host(const char *path, const char *hooks_path);
