/* Tells which forge a git remote is on. Internal to pr/. */
#pragma once

#include "pr/driver.h"

struct forge_location {
	const struct forge_driver *driver; /* NULL if the forge is not known */
	char *host;                        /* as a key of `forges`; NULL for a local path */
	char *api;
	char *path;
	const char *token_env; /* borrowed from the settings */
};

/* Contacts nothing, but may ask ssh for the meaning of an alias. */
void forge_locate(const struct forge_settings *settings, const char *remote_url,
		  struct forge_location *location);
void forge_location_free(struct forge_location *location);
