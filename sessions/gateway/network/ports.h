/* Forwarding TCP ports between the host's loopback and a sandbox's. */
#pragma once

#include "sessions/gateway/gateway.h"
#include "sessions/store/port_record.h"

enum {
	PORT_MAX_CONNECTIONS = 512 /* each */
};

/* A socket that listens on 127.0.0.1 inside. */
int ports_listen_inside(const struct gateway *gateway, int port, struct error *err);

/* A listener on the host's loopback that leads inside, or NULL. A `host` of 0 becomes a free port.
 */
struct listener *ports_listen_outside(struct port_pair *pair, struct error *err);

/* Asked for each connection, from any thread. */
typedef bool port_guard(struct gateway *gateway, int port);
/* Make `port` inside lead to the same port of the host. */
int ports_reach_host(struct gateway *gateway, int port, port_guard *guard, struct error *err);
