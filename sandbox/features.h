/* The kernel features that a sandbox needs, found out by trying each. */
#pragma once

#include "base/error.h"

struct feature {
	const char *name;
	/* In a forked child, which may change itself for good. Returns -1 with errno set. */
	int (*attempt)(void);
};

/* Ends with an entry that has no name. A later one may need those before it. */
extern const struct feature features[];

int feature_try(const struct feature *feature, struct error *err);

/* What about this machine could explain a refusal. */
struct surroundings {
	bool apparmor_restricts; /* user namespaces, as on Ubuntu 24.04 or under a profile */
	bool in_container;
	bool wsl1;
	bool namespaces_off; /* by a sysctl */
};

/*
 * What to do about a feature that failed with `errnum`. `profile` is the file of our AppArmor
 * profile, or NULL. Pure. The caller frees.
 */
char *feature_remedy(const struct surroundings *found, int errnum, const char *profile);
/* The same, for this machine and this installation. The caller frees. */
char *feature_remedy_here(int errnum);
