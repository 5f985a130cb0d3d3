/* What a session's commands see: the sandbox's policy and their environment. */
#pragma once

#include "sessions/session.h"

/* For a session whose row says `sandboxed`. Fails if its tree is missing or was tampered with. */
int confine_policy(const struct session *session, struct sandbox_policy *policy, struct error *err);

/* The environment for one command, from this process's own. Also for a session with no sandbox. */
void confine_env(const struct session *session, struct strv *env);
