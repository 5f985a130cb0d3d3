/* The facts that come from a forge: a session's pull requests, and whether one holds its tip. */
#pragma once

#include "sessions/cleanup/assess.h"

/* For sessions of one repository. Also stores the pull request that best describes each. */
void merged_assess(struct store *store, const struct config *config, struct forge_servers *servers,
		   struct assessment **batch, size_t count);
