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

enum registry_role {
	REGISTRY_MAIN,  /* in place of the public registry */
	REGISTRY_EXTRA, /* beside it */
};

struct registry_source {
	enum manager manager;
	enum registry_role role;
	char *name;  /* an npm scope, a cargo registry, Maven's mirrorOf; or NULL */
	char *url;   /* without login or query, and safe between quotes in any of the formats */
	bool system; /* from a file that programs inside read themselves */
};

struct registry_sources {
	struct registry_source *items;
	size_t len, cap;
	bool asked_npm;
	char *npm_default; /* HOST:PORT, as npm gave it; NULL if it could not */
};

/* Add each http or https URL in `text`. Main ones replace the manager's earlier main ones. */
void registry_sources_add(struct registry_sources *list, enum manager manager,
			  enum registry_role role, const char *name, const char *text);
/* Lay one settings file over what is known. Whatever is not understood is skipped. */
void registry_sources_parse(struct registry_sources *list, enum manager manager, const char *text);
void registry_sources_free(struct registry_sources *list);

/* Whether only npm itself can still say which registry it uses, and what it then said. */
bool registry_sources_lack_npm(const struct registry_sources *list);
void registry_sources_take_npm(struct registry_sources *list, const char *answer);

/* HOST:PORT. The caller frees. */
char *registry_destination(const struct registry_source *source);
/* Add, as HOST:PORT, the registries and the public registries that none replaces. */
void registry_sources_destinations(const struct registry_sources *list, struct strv *destinations);
