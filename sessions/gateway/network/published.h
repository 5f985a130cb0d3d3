/* The ports that `--port` opens on the host. They follow the session's flags while it is live. */
#pragma once

#include "sessions/gateway/gateway.h"

int published_open(struct gateway *gateway, struct error *err);
/* From outside: have a live session's gateway look at its flags again. `notes` gains where its new
 * ports are. */
int published_refresh(const struct session *session, struct strv *notes, struct error *err);
