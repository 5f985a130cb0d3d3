/*
 * All that a live session can reach beyond its sandbox. The gateway is a child of the supervisor
 * that serves each connection on a thread of its own. Whatever connects from inside is untrusted.
 *
 * It is forked, so it never uses the database, and it is killed when the sandbox ends.
 */
#pragma once

#include "sandbox/sandbox.h"
#include "sessions/config/config.h"
#include "sessions/store/session.h"

/* Where the sandbox shows the session's gateway folder, read-only. */
#define GATEWAY_INSIDE "/run/sessions/gateway"

struct gateway;

/* Embed it in a struct of your own, and find that again with CONTAINER_OF. */
struct listener {
	int socket;
	size_t max_connections; /* at once */
	/* On a thread of its own. The connection is closed afterwards. */
	void (*serve)(struct gateway *gateway, struct listener *self, int connection);
	/* Optional: says why, without blocking, to a connection past the limit. */
	void (*turn_away)(struct listener *self, int connection);
	/* Frees what embeds it; the socket is already closed. NULL for plain free(). */
	void (*release)(struct listener *self);

	_Atomic size_t connections;
};

struct gateway {
	const struct store *store;
	const struct session *session;
	const struct config *config; /* as it was at the start */
	struct sandbox *sandbox;
	bool keeps_config; /* for a probe: never read the settings again */
	bool network_only; /* for a login, which has no repository */
	int folder;        /* GATEWAY_INSIDE, for sockets and generated files; empty at the start */
	struct strv notes; /* for the user who starts the session */
	struct {
		struct listener **items;
		size_t len, cap;
	} listeners;
	struct request_queue *queue; /* one of the listeners */
	pid_t process;
};

/* The host's side of GATEWAY_INSIDE. The caller frees. */
char *gateway_folder(const struct workspace *space);

/* For a service that is opening. Takes over the listener, which is on the heap. */
void gateway_add(struct gateway *gateway, struct listener *listener);
/* In the gateway: have `listener` serve the next connection to `socket`, its own or another. */
void gateway_accept(struct gateway *gateway, struct listener *listener, int socket);

/* The gateway's ports in the session's sandbox, such as the proxy's, offered in a second one. */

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
