/*
 * Messages between our own processes, over a Unix stream socket: a type, a list of strings and a
 * few descriptors. A peer may be hostile, so sizes are capped and nothing is trusted.
 */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/strv.h"

enum { WIRE_MAX_BYTES = 4 * 1024 * 1024, WIRE_MAX_FDS = 8 };

struct wire_message {
	uint32_t type;
	struct strv fields;
	int fds[WIRE_MAX_FDS];
	size_t fd_count;
};

/* `fields` is NULL-terminated, or NULL. The descriptors stay the caller's. */
int wire_send(int socket, uint32_t type, const char *const *fields, const int *fds, size_t fd_count,
	      struct error *err);

/* Blocks for one whole message. A peer that has hung up gives an error with errnum EPIPE. */
int wire_receive(int socket, struct wire_message *message, struct error *err);

struct wire_limits {
	uint32_t max_bytes;
	int timeout_ms; /* for the whole message; 0 for none */
};

/* The same, for a peer that must not hold on to memory or a thread. */
int wire_receive_within(int socket, struct wire_limits limits, struct wire_message *message,
			struct error *err);

/* Closes the descriptors that were not taken with fd_steal. */
void wire_message_free(struct wire_message *message);

/* A socket called `name` in an open folder, however long that folder's path is. */
int wire_listen(int dir_fd, const char *name, struct error *err);
int wire_connect(int dir_fd, const char *name, struct error *err);

/* Numbers in wire messages. */
/* Send a message whose only field is `number`. */
int wire_send_number(int socket, uint32_t type, int number, struct error *err);
/* A field as a number from 0 to INT_MAX, else -1. */
int wire_number(const struct wire_message *message, size_t field);
