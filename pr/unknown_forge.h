/* The command that makes a self-hosted forge known. Internal to pr/. */
#pragma once

#include "pr/forge.h"

/*
 * One line that ends with the `sessions config set` for `host`, which the remote at `url` is on.
 * With `probe`, an http or https server is asked, without a token, what kind of forge it is.
 * The caller frees.
 */
char *unknown_forge_advice(const struct forge_settings *settings, const char *host, const char *url,
			   bool probe);
