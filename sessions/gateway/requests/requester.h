/* The side of a request that runs inside the sandbox. */
#pragma once

#include "sessions/gateway/requests/request.h"

/*
 * Ask, tell `on_waiting` the request's id, and wait for the answer. Copies an approved command's
 * output to this process's own, and succeeds with its status. A refusal or rejection is an error.
 */
int requester_run(const struct request *request, void (*on_waiting)(const char *id), int *status,
		  struct error *err);
