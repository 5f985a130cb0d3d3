/* A session that does not exist, for showing what a new one would get. */
#pragma once

#include "sessions/store/scope.h"

/* A worktree of the scope's repository, with no files, in a folder that no real one can have. */
void session_preview(const struct store *store, const struct scope *scope, bool sandboxed,
		     struct session *session);
