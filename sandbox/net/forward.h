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
/* The size on a chunk's first line, which ends with CRLF. Extensions are skipped. */
bool forward_chunk_size(const char *line, int64_t *size);

/* Send `head` and the client's body, and copy the reply. Fails only if it told the client nothing.
 */
int forward_exchange(int client, int server, const struct head *request, const struct buf *head,
		     struct error *err);
