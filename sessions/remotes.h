/* A repository's remotes, as the forges need them. */
#pragma once

#include "pr/forge.h"

int remotes_load(const char *common_dir, struct forge_remotes *remotes, struct error *err);
