/* Forwarding TCP ports between the host's loopback and a sandbox's. */
#pragma once

#include "sessions/gateway/gateway.h"

enum {
	PORT_MAX_CONNECTIONS = 512 /* each */
};

/* A socket that listens on 127.0.0.1 inside. */
int ports_listen_inside(const struct gateway *gateway, int port, struct error *err);

/* Make a port of the host's loopback lead inside, as a [HOST:]INSIDE rule says. Adds a note. */
int ports_publish(struct gateway *gateway, const char *rule, struct error *err);

/* Asked for each connection, from any thread. */
typedef bool port_guard(struct gateway *gateway, int port);
/* Make `port` inside lead to the same port of the host. */
int ports_reach_host(struct gateway *gateway, int port, port_guard *guard, struct error *err);
