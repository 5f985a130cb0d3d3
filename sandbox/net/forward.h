/*
 * Passing on one plain HTTP request. Nothing after its body is sent, and the reply ends the
 * connection, so a second request cannot ride on the check that the first one passed.
 */
#pragma once

#include "sandbox/net/head.h"
#include "sandbox/net/upstream.h"

/* The HOST[:PORT] of an http:// target, or NULL for any other. The caller frees. */
char *forward_authority(const char *target);
/* The head to send: to an HTTP upstream, else to the server. Its Host is always `to`. */
void forward_head(const struct head *request, const struct destination *to,
		  const struct upstream *upstream, struct buf *out);
/* Send `head` and the client's body, and copy the reply. Fails only before the final reply. */
int forward_exchange(int client, int server, const struct head *request, const struct buf *head,
		     struct error *err);
