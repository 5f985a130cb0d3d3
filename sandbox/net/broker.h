/*
 * Lets a program use a secret without having it. The program speaks plain HTTP to the broker, which
 * adds the secret and sends the request on. A connection carries one request.
 */
#pragma once

#include "base/error.h"

/* All of it is owned. */
struct broker_route {
	char *url;
	char *header; /* what comes before the secret, such as "Authorization: Bearer " */
	char *secret; /* blotted out of the reply, should the server repeat it */
};

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct broker {
	/*
	 * Where a request goes. `host` is as the client wrote it, and `path` has passed
	 * broker_path_is_plain. The client is told the error: with status 403 for ERROR_REFUSED,
	 * and otherwise 502. Called on the connection's thread.
	 */
	int (*route)(struct broker *self, const char *host, const char *path,
		     struct broker_route *route, struct error *err);
};

void broker_serve(struct broker *broker, int connection);
/* Without blocking, tell a client that `limit` connections are open already. */
void broker_turn_away(int connection, size_t limit);
