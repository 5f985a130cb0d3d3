/* Advice to clean up. */
#pragma once

#include "sessions/store/store.h"

/* A note, if the stored sizes of all repositories' sessions add up past cleanup.suggestAbove. */
void suggest_cleanup(struct store *store);
