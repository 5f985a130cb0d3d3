/* Git and gh with the user's credentials, which never enter the sandbox. */
#pragma once

#include "sessions/gateway/gateway.h"

int credentials_open(struct gateway *gateway, struct error *err);

/* Add the variables that send git and gh inside to the broker. */
void credentials_env(const struct session *session, const struct sandbox_settings *settings,
		     struct strv *env);
