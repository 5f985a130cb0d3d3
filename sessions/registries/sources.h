/* The registries that package managers' settings name. Nothing here makes a system call. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"

enum manager {
	MANAGER_NPM, /* and pnpm, and yarn 1 unless that has its own */
	MANAGER_YARN,
	MANAGER_PIP,
	MANAGER_UV,
	MANAGER_CARGO,
	MANAGER_GO,
	MANAGER_MAVEN,
	MANAGER_GRADLE,
	MANAGER_GEM,
	MANAGER_BUNDLER,
	MANAGER_COUNT,
};

enum mirror_role {
	MIRROR_MAIN,  /* in place of the public registry */
	MIRROR_EXTRA, /* beside it */
};

struct mirror {
	enum manager manager;
	enum mirror_role role;
	char *name;  /* an npm scope, a cargo registry, Maven's mirrorOf; or NULL */
	char *url;   /* without login or query, and safe between quotes in any of the formats */
	bool system; /* from a file that programs inside read themselves */
};

struct mirrors {
	struct mirror *items;
	size_t len, cap;
	bool asked_npm;
	char *npm_default; /* HOST:PORT, as npm gave it; NULL if it could not */
};

/* Add each http or https URL in `text`. Main ones replace the manager's earlier main ones. */
void mirrors_add(struct mirrors *list, enum manager manager, enum mirror_role role,
		 const char *name, const char *text);
/* Lay one settings file over what is known. Whatever is not understood is skipped. */
void mirrors_parse(struct mirrors *list, enum manager manager, const char *text);
void mirrors_free(struct mirrors *list);

/* Whether only npm itself can still say which registry it uses, and what it then said. */
bool mirrors_lack_npm(const struct mirrors *list);
void mirrors_take_npm(struct mirrors *list, const char *answer);

/* HOST:PORT. The caller frees. */
char *mirror_destination(const struct mirror *mirror);
/* Add, as HOST:PORT, the mirrors and the public registries that none replaces. */
void mirrors_destinations(const struct mirrors *list, struct strv *destinations);
