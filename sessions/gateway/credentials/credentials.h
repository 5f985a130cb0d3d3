/* Git and gh with the user's credentials, which never enter the sandbox. */
#pragma once

#include "sessions/gateway/gateway.h"

/* Holds git's remote helper, so it belongs on PATH inside. */
#define CREDENTIALS_BIN_DIR GATEWAY_INSIDE "/bin"

/* In the gateway's folder, if it is there: settings for the session's repository and submodules. */
#define CREDENTIALS_SIGNING_CONFIG "signing.gitconfig"

int credentials_open(struct gateway *gateway, struct error *err);

/* Add the variables that send git and gh inside to the broker. */
void credentials_env(const struct session *session, const struct sandbox_settings *settings,
		     struct strv *env);

/* These fail with ERROR_REFUSED and one line that names the rule, unless the settings allow it. */
int credentials_check_git(const struct sandbox_settings *settings, struct error *err);
int credentials_check_gh(const struct sandbox_settings *settings, struct error *err);
