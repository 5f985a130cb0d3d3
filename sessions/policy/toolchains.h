/* The toolchains that we know by name: where they are installed, and the variables they read. */
#pragma once

#include <stdbool.h>

#include "base/strv.h"

struct toolchain {
	const char *folder;   /* below the home; NULL if only the variable finds it */
	const char *variable; /* that names another folder */
	bool exported;        /* the variable is set inside */
	/* What is shown of it, or NULL for all. A + marks a part that installers write. */
	const char *parts;
};

extern const struct toolchain toolchains[];
extern const size_t toolchain_count;

/* NULL if it is not installed. The caller frees. */
char *toolchain_root(const struct toolchain *toolchain);
/* Set the variables with which they find their files, and the versions that the user has chosen. */
void toolchains_env(struct strv *env);
