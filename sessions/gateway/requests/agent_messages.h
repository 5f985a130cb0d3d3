/* Reports and messages from inside: what the gateway does with them, and how they are sent. */
#pragma once

#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/store/status.h"

/* For the `sessions send` that the gateway runs: the name of the session that it speaks for. */
#define MESSAGE_SENDER_VARIABLE "SESSIONS_SENDER"

int agent_messages_serve_notify(const struct agent_socket_call *call, struct error *err);
int agent_messages_serve_send(const struct agent_socket_call *call, struct error *err);

/* From inside. `conversation` may be NULL. */
int agent_messages_notify(enum status status, const char *conversation, struct error *err);
int agent_messages_send(const char *peer, const char *text, bool steer, int64_t *id,
			struct error *err);
