/* In the gateway: the requests that wait for a person, and the socket that answers them. */
#pragma once

#include "sessions/gateway/gateway.h"
#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/gateway/requests/request.h"

enum { REQUEST_QUEUE_MAX = 8 };

/* Requests from inside for more than the policy gives, and a person's answers to them. */
int requests_open(struct gateway *gateway, struct error *err);
