/* A session's network: the proxy, and forwarded ports. */
#pragma once

#include "sessions/gateway/gateway.h"

enum {
	NETWORK_PROXY_PORT = 19080 /* on 127.0.0.1 inside */
};

int network_open(struct gateway *gateway, struct error *err);

/* Add the variables that send programs inside to the proxy. */
void network_env(struct strv *env);

/* In the gateway, from any thread: allow a domain until the sandbox ends. Denied still wins. */
int network_allow_for_now(struct gateway *gateway, const char *domain, struct error *err);
