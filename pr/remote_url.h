/* Where a git remote points. User info is dropped at once, since it may hold a password. */
#pragma once

#include <stdbool.h>

#include "pr/driver.h"

enum remote_transport {
	REMOTE_WEB, /* http or https, where the port is part of the forge's identity */
	REMOTE_SSH,
	REMOTE_GIT,
};

struct remote_url {
	enum remote_transport transport;
	char *host;  /* in lower case */
	int port;    /* 0 for the transport's usual one */
	char *path;  /* without outer slashes and ".git" */
	char *alias; /* for ssh, the host as it was written: its config tells letter cases apart */
};

/* Takes https, http, ssh, git and scp forms. False for a local path or anything else. */
bool remote_url_parse(const char *text, struct remote_url *url);
/*
 * The URL of the repository at `new_path`, on the server of `text`, which names `old_path`. A web
 * URL loses its user info. NULL if `text` cannot be parsed. The caller frees.
 */
char *remote_url_sibling(const char *text, const char *old_path, const char *new_path);
void remote_url_free(struct remote_url *url);

/* Tells which forge a git remote is on. Internal to pr/. */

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
