/*
 * The socket through which `sessions`, run inside, talks to its own session's gateway. A caller is
 * untrusted, and is known only by the socket that it reached. It sends one message, whose type
 * picks the service, and then only listens.
 */
#pragma once

#include "base/wire.h"
#include "sessions/gateway/gateway.h"

enum {
	DESK_MAX_BYTES = 64 * 1024,
	DESK_PATIENCE_MS = 10 * 1000,
	DESK_MAX_CONNECTIONS = 32,
};

/* Add to the end, and change no number. */
enum desk_message {
	/* From the gateway, last. */
	DESK_FAILED = 1, /* the reason */
	DESK_DONE,       /* an exit status */
	/* From inside. */
	DESK_REQUEST, /* as ask_encode writes it */
	/* From the gateway, about a request. */
	DESK_WAITING, /* its id */
	DESK_STARTED, /* carries the pipes that the command's output and errors come from */
	/* From inside. */
	DESK_NOTIFY, /* a status, and perhaps a conversation */
	DESK_SEND,   /* the peer, the text, and whether it steers */
	/* From the gateway, about a message. */
	DESK_QUEUED, /* its id */
};

struct desk_call {
	struct gateway *gateway;
	int connection; /* readable only once the caller has gone, or broken the protocol */
	const char *const *fields;
};

struct desk_service {
	enum desk_message type;
	/* On a thread of its own. Returns the caller's exit status, or -1 with the error set. */
	int (*serve)(const struct desk_call *call, struct error *err);
};

/* `services` must last, and end with a zeroed entry. */
int desk_open(struct gateway *gateway, const struct desk_service *services, struct error *err);

/* Whether this process is in a sandbox that has a gateway. */
bool desk_is_here(void);
/* From inside: send the first message, and return the connection. */
int desk_call(enum desk_message type, const char *const *fields, struct error *err);
/* From inside: the next message. DESK_FAILED is an error. */
int desk_receive(int connection, struct wire_message *message, struct error *err);
