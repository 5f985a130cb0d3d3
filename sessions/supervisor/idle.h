/* What a supervisor does about an agent that sits at its prompt: fetch its feedback, or park it. */
#pragma once

#include "sessions/supervisor/server.h"

/* When to call idle_tick at the latest, on clock_ms; or NEVER. */
int64_t idle_deadline(const struct server *server);
/* Returns true if the agent has been recorded as parked, and must now be stopped. */
bool idle_tick(struct server *server);
