/* The machines that the user's ssh knows by name. */
#pragma once

#include "cmd/completion/completion_offer.h"

/* Those on the Host lines of ~/.ssh/config and the files that it includes, but no patterns. */
void completion_add_hosts(struct offer *offer);
