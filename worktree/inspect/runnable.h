/* Files whose content git, an editor, an agent or a build on the host may run. */
#pragma once

#include <stdbool.h>

/* By its path from the top of a tree alone. `hooks_path` is core.hooksPath, or NULL. */
bool runnable_on_host(const char *path, const char *hooks_path);
