/*
 * The way out of a sandbox: HTTP, CONNECT and SOCKS5 on one port. A name is resolved only once it
 * is allowed, and only once; the addresses that were checked are the ones that are dialled.
 */
#pragma once

#include "base/strv.h"
#include "sandbox/net/address.h"

enum { PROXY_MAX_CONNECTIONS = 512 };

/* The callbacks come from any thread. Each error is one line, which the client is shown. */
struct proxy {
	/* Fail to refuse. Otherwise say how far `to` may be from the public internet. */
	int (*admit)(struct proxy *self, const struct destination *to, enum address_scope *widest,
		     struct error *refusal);
	/* Set the refusal for an admitted name that turned out to have such an address. */
	void (*refuse_address)(struct proxy *self, const struct destination *to,
			       const char *address, enum address_scope scope,
			       struct error *refusal);
	/* A client named something that is no destination. `text` may hold anything. */
	void (*malformed)(struct proxy *self, const char *text, const char *why);
	/* Optional: `to` has passed every check, and is about to be connected to. */
	void (*dials)(struct proxy *self, const struct destination *to);
	struct strv env; /* the user's, for the upstream proxy */
};

/* Serve one connection to its end. The caller closes it. */
void proxy_serve(struct proxy *proxy, int client);
/* Tell a client, without blocking, that PROXY_MAX_CONNECTIONS are open. */
void proxy_turn_away(int client);
