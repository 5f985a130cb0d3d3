/* A repository's remotes, and all else that it takes to ask their forges. */
#pragma once

#include "pr/forge.h"
#include "sessions/store/store.h"

/* Pass &access.context to pr/forge.h. It points into the structure, which must stay where it is. */
struct forge_access {
	struct forge_context context;
	struct forge_remotes remotes;
	struct forge_servers servers;
	char *cache_dir;
};

/* Start `access` zeroed. `settings`, the config's `forges`, must outlive it. Contacts nothing. */
int forge_access_open(struct forge_access *access, const struct store *store,
		      const struct forge_settings *settings, const char *common_dir,
		      struct error *err);
void forge_access_free(struct forge_access *access);

/* Whether the repository has no remote at all, so that work can only be merged locally. */
bool remotes_are_lacking(const char *common_dir);

/* The remote of that name, or NULL. Borrowed. */
const struct forge_remote *remotes_find(const struct forge_context *context, const char *name);

/* Whether a pull request that was recorded for `remote` can still be asked about. */
bool remotes_reach(const struct forge_context *context, const char *remote);

/*
 * If the forge's word on the head of `pull` is not to be trusted, replace it with what git's remote
 * says. `checkout` is the repository's main checkout.
 */
int remotes_resolve_head(const char *common_dir, const char *checkout, struct pull_request *pull,
			 struct error *err);
