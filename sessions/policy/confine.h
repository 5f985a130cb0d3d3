/* What a session's commands see: the sandbox's policy and their environment. */
#pragma once

#include "sessions/config/sandbox.h"
#include "sessions/policy/own_secrets.h"
#include "sessions/store/scope.h"
#include "sessions/store/session.h"

/*
 * For a session whose row says `sandboxed`. Fails if its tree is missing or was tampered with.
 * `owners` may be NULL.
 */
int confine_policy(const struct store *store, const struct session *session,
		   const struct sandbox_settings *settings, struct sandbox_policy *policy,
		   struct secret_owners *owners, struct error *err);

/* The same policy, but nothing is made or changed, and the session need not exist. */
int confine_preview(const struct store *store, const struct session *session,
		    const struct sandbox_settings *settings, struct sandbox_policy *policy,
		    struct error *err);

/* The environment for one command, from this process's own. Also for a session with no sandbox. */
void confine_env(const struct session *session, const struct sandbox_settings *settings,
		 struct strv *env);

/* A session that does not exist, for showing what a new one would get. */
/* A worktree of the scope's repository, with no files, in a folder that no real one can have. */
void session_preview(const struct store *store, const struct scope *scope, bool sandboxed,
		     struct session *session);
