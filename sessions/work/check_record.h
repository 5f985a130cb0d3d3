/* What the `check` commands last said of a session's work. It is kept where no agent can write. */
#pragma once

#include "sessions/config/config.h"
#include "sessions/store/session.h"

enum check_state {
	CHECK_NONE,
	CHECK_STALE, /* the tree or the commands have changed since */
	CHECK_FAILED,
	CHECK_PASSED,
};

/* `own` is the session's tree, of which `tree` may be a rebase. */
int check_record_save(const struct session *session, const struct config *config,
		      const struct oid *own, const struct oid *tree, bool passed,
		      struct error *err);
/* With `or_rebased`, a verdict on a rebase of that tree counts too. */
enum check_state check_record_for(const struct session *session, const struct config *config,
				  const struct oid *tree, bool or_rebased);
/* NULL for CHECK_NONE. */
const char *check_state_name(enum check_state state);
