/* The broker through which a session's agent uses the user's API key. */
#pragma once

#include "sessions/gateway/gateway.h"

/* Does nothing unless the session's agent takes a key. */
int agent_api_open(struct gateway *gateway, struct error *err);
