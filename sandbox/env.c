#include "sandbox/env.h"

#include <string.h>

#include "base/str.h"

static const char *const allowed_names[] = { "USER",
					     "LOGNAME",
					     "SHELL",
					     "TZ",
					     "TERM",
					     "COLORTERM",
					     "TERM_PROGRAM",
					     "TERM_PROGRAM_VERSION",
					     "COLORFGBG",
					     "NO_COLOR",
					     "FORCE_COLOR",
					     "CLICOLOR",
					     "CLICOLOR_FORCE",
					     "LS_COLORS",
					     "LANG",
					     "LANGUAGE",
					     "LC_ALL",
					     "LC_ADDRESS",
					     "LC_COLLATE",
					     "LC_CTYPE",
					     "LC_IDENTIFICATION",
					     "LC_MEASUREMENT",
					     "LC_MESSAGES",
					     "LC_MONETARY",
					     "LC_NAME",
					     "LC_NUMERIC",
					     "LC_PAPER",
					     "LC_TELEPHONE",
					     "LC_TIME",
					     "EDITOR",
					     "VISUAL",
					     "PAGER",
					     "LESS",
					     NULL };

void sandbox_env_filter(const char *const *host, struct strv *env)
{
	for (; *host; host++) {
		const char *equals = strchr(*host, '=');

		if (!equals)
			continue;
		/* Not by prefix: ssh forwards every LC_*, so people carry secrets in them. */
		auto_free char *name = str_ndup(*host, (size_t)(equals - *host));
		if (str_in(name, allowed_names))
			strv_set_env(env, name, equals + 1);
	}
}
