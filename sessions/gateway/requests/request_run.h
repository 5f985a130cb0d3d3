/* Runs the command of an approved request. */
#pragma once

#include "sessions/gateway/requests/agent_socket.h"
#include "sessions/gateway/requests/request_check.h"

/*
 * In a second sandbox or on the host, with no input and nothing of the caller's environment.
 * Returns its status. All that it started is killed when it ends, or when the caller or the gateway
 * does.
 */
int request_run_granted(const struct agent_socket_call *call, const struct request *request,
			const struct clearance *clearance, struct error *err);
