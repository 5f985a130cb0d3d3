/* Opens the gateway's services, and starts and ends the process that serves them. */
#pragma once

#include "sessions/gateway/gateway.h"

/* The caller sets the members up to `network_only`. Fails if any service cannot open. */
int gateway_start(struct gateway *gateway, struct error *err);
/* Whether it was started and has ended, so that all it served is refused. */
bool gateway_has_died(const struct gateway *gateway);
void gateway_free(struct gateway *gateway);
/* End its process, and leave the wait for that to gateway_free. */
void gateway_kill(const struct gateway *gateway);
