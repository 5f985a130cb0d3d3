/*
 * Lets a program use a secret without having it. The program speaks plain HTTP to the broker, which
 * adds the secret and sends the request on. A connection carries one request.
 */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"

/* What the broker reads and rewrites. Nothing here makes a system call. */
/* Whether a request's target is a path and query that cannot climb out of a prefix. */
bool broker_path_is_plain(const char *target);

/* Whether a header is passed on, given the message's Connection header, which may be NULL. */
bool broker_passes_request_header(const char *name, const char *connection);
bool broker_passes_reply_header(const char *name, const char *connection);

/*
 * Overwrite each whole `secret` in `bytes` with stars. Returns how many bytes may be passed on now:
 * the rest could be the start of one.
 */
size_t broker_blot(struct buf *bytes, const char *secret);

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
