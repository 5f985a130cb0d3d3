/* The gateway's ports in the session's sandbox, such as the proxy's, offered in a second one. */
#pragma once

#include "sessions/gateway/gateway.h"

struct extension {
	int socket;                /* listens in the second sandbox, without blocking */
	struct listener *listener; /* serves what arrives there, within its usual limit */
};

struct extensions {
	struct extension *items;
	size_t len, cap;
};

int extensions_open(const struct gateway *gateway, const struct sandbox *second,
		    struct extensions *extensions, struct error *err);
void extensions_free(struct extensions *extensions);
