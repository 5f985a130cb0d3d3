/* The package cache that one repository's sessions share. All in it can be downloaded again. */
#pragma once

#include "sessions/store/session.h"

#define CACHE_INSIDE "/run/sessions/cache"

/* The caller frees. */
char *cache_dir(const struct store *store, int64_t repo_id);
/* Make it ready for a sandbox that is about to start with it. `notes` are for the user. */
int cache_prepare(const struct store *store, const struct session *session, struct strv *notes,
		  struct error *err);
/* Add the variables that point package managers to CACHE_INSIDE. */
void cache_env(struct strv *env);

/* Empty those of these sessions' repositories in which none of them is running. Adds to *freed. */
int cache_trim(struct store *store, const struct sessions *list, bool dry, int64_t *freed,
	       struct error *err);
/* Delete it if no session of the repository has a tree. The caller holds LOCK_REPO. */
int cache_release(struct store *store, int64_t repo_id, struct error *err);
/* The allocated bytes in the caches of these sessions' repositories. */
int64_t cache_bytes(const struct store *store, const struct sessions *list);
