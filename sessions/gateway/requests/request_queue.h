/* In the gateway: the requests that wait for a person, and the socket that answers them. */
#pragma once

#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/gateway/requests/request.h"

enum {
	REQUEST_QUEUE_MAX = 8
};

/* Sets gateway->pending. */
int request_queue_open(struct gateway *gateway, struct error *err);

/*
 * Tell the caller its request's id, and wait; meanwhile the session needs input. Succeeds only once
 * a person has approved, and fails if they reject it or the caller goes away.
 */
int request_queue_await(const struct agent_socket_call *call, const struct request *request,
			struct error *err);
