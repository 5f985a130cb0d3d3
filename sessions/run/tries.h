/* Several sessions that get the same task, from one base: NAME-1, NAME-2 and so on. */
#pragma once

#include "sessions/store/scope.h"

enum { TRIES_MAX = 100 };

/*
 * Add `count` names. Fails if one is taken or too long. Without `name`, *stem is made up from the
 * prompt. The caller frees *stem.
 */
int tries_name(struct store *store, const struct scope *scope, const char *name, const char *prompt,
	       int64_t count, char **stem, struct strv *names, struct error *err);
/* Append the present tries of that stem. */
int tries_find(struct store *store, int64_t repo_id, const char *stem, struct sessions *tries,
	       struct error *err);
