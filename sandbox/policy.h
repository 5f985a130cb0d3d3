/* What a confined process may see and change. Anything not named here is absent. */
#pragma once

#include "base/strv.h"

/* Where this program appears inside; it is put first on PATH. */
#define SANDBOX_BIN_DIR "/run/sessions/bin"

enum sandbox_access {
	SANDBOX_READ,
	SANDBOX_WRITE,
};

struct sandbox_grant {
	char *source; /* a file or folder on the host: absolute, with no symbolic link in it */
	char *target; /* where it appears inside */
	enum sandbox_access access;
};

struct sandbox_grants {
	struct sandbox_grant *items;
	size_t len, cap;
};

/* All strings are owned. */
struct sandbox_policy {
	struct sandbox_grants grants; /* in any order: a deeper target lies over a shallower one */
	struct strv
		hidden;    /* host folders that stay absent even where a system folder holds them */
	char *home;        /* the home inside, which a grant provides; NULL for none */
	char *tmp;         /* the host folder to show as /tmp; NULL for an empty one in memory */
	char *path;        /* the PATH that a login shell must keep; NULL for the system's */
	struct strv notes; /* for the user who starts it */
	bool helper;       /* for our own short git commands: only the little of /etc they need */
};

void sandbox_policy_grant(struct sandbox_policy *policy, const char *source, const char *target,
			  enum sandbox_access access);
void sandbox_policy_free(struct sandbox_policy *policy);
