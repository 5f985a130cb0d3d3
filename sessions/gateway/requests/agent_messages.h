/* Reports and messages from inside: what the gateway does with them, and how they are sent. */
#pragma once

#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/messages/report.h"

/* For the `sessions send` that the gateway runs: the name of the session that it speaks for. */
#define MESSAGE_SENDER_VARIABLE "SESSIONS_SENDER"

int agent_messages_serve_notify(const struct agent_socket_call *call, struct error *err);
int agent_messages_serve_send(const struct agent_socket_call *call, struct error *err);

/* From inside. */
int agent_messages_notify(const struct agent_report *report, struct error *err);
int agent_messages_send(const char *peer, const char *text, bool steer, int64_t *id,
			struct error *err);
