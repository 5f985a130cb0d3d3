/* A path rule as it is written: `~`, `${workspaceFolder}` and globs. Makes no system call. */
#pragma once

#include "base/error.h"
#include "base/strv.h"

enum {
	PATTERN_MAX_PARTS = 60 /* from the first wildcard on */
};

struct pattern {
	char *base;        /* absolute: all that comes before the first wildcard */
	struct strv parts; /* the rest, by folder level; empty for a plain path */
};

/* A relative path starts at `tree`. `home` may be NULL. Neither is taken for a glob. */
int pattern_parse(const char *text, const char *home, const char *tree, struct pattern *pattern,
		  struct error *err);

enum pattern_match {
	PATTERN_NO,
	PATTERN_BELOW, /* only something that it holds can match */
	PATTERN_YES,
};

/* `path` is relative to the base, and empty for the base itself. Wildcards match a leading dot. */
enum pattern_match pattern_match(const struct pattern *pattern, const char *path);
void pattern_free(struct pattern *pattern);
