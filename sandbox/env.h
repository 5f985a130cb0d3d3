/* The environment of a confined process: an allowlist, so that no token gets in by default. */
#pragma once

#include "base/strv.h"

/* Add to `env` the variables of `host` that describe the user, terminal, locale and editor. */
void sandbox_env_filter(const char *const *host, struct strv *env);
