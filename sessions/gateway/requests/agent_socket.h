/*
 * The socket through which `sessions`, run inside, talks to its own session's gateway. A caller is
 * untrusted, and is known only by the socket that it reached. It sends one message, whose type
 * picks the service, and then only listens.
 */
#pragma once

#include "base/wire.h"
#include "sessions/gateway/gateway.h"

enum {
	AGENT_SOCKET_MAX_BYTES = 64 * 1024,
	AGENT_SOCKET_PATIENCE_MS = 10 * 1000,
	AGENT_SOCKET_MAX_CONNECTIONS = 32,
};

/* Add to the end, and change no number. */
enum agent_socket_message {
	/* From the gateway, last. */
	AGENT_SOCKET_FAILED = 1, /* the reason */
	AGENT_SOCKET_DONE,       /* an exit status */
	/* From inside. */
	AGENT_SOCKET_REQUEST, /* as request_encode writes it */
	/* From the gateway, about a request. */
	AGENT_SOCKET_WAITING, /* its id */
	AGENT_SOCKET_STARTED, /* carries the pipes that the command's output and errors come from */
	/* From inside. */
	AGENT_SOCKET_NOTIFY, /* a status, and perhaps a conversation */
	AGENT_SOCKET_SEND,   /* the peer, the text, and whether it steers */
	/* From the gateway, about a message. */
	AGENT_SOCKET_QUEUED, /* its id */
	AGENT_SOCKET_SIGN,   /* from inside: a commit */
	AGENT_SOCKET_SIGNED, /* from the gateway: its signature */
};

struct agent_socket_call {
	struct gateway *gateway;
	int connection; /* readable only once the caller has gone, or broken the protocol */
	const char *const *fields;
};

struct agent_socket_service {
	enum agent_socket_message type;
	/* On a thread of its own. Returns the caller's exit status, or -1 with the error set. */
	int (*serve)(const struct agent_socket_call *call, struct error *err);
};

/* `services` must last, and end with a zeroed entry. */
int agent_socket_open(struct gateway *gateway, const struct agent_socket_service *services,
		      struct error *err);

/* Whether this process is in a sandbox that has a gateway. */
bool agent_socket_is_here(void);
/* From inside: send the first message, and return the connection. */
int agent_socket_call(enum agent_socket_message type, const char *const *fields, struct error *err);
/* From inside: the next message. AGENT_SOCKET_FAILED is an error. */
int agent_socket_receive(int connection, struct wire_message *message, struct error *err);
