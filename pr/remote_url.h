/* Where a git remote points. User info is dropped at once, since it may hold a password. */
#pragma once

#include <stdbool.h>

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
/* Replace an ssh alias with the host and port that ssh would dial. False if nothing changed. */
bool remote_url_resolve_alias(struct remote_url *url);
void remote_url_free(struct remote_url *url);
