/*
 * A view has only the system's folders, and the user's git or git-lfs may be elsewhere, as in a
 * conda environment. An older git may not read what theirs has written.
 */
#pragma once

#include "sandbox/policy.h"

/* Grant those two programs, read-only. Returns the PATH that finds them; the caller frees. */
char *installation_grant(struct sandbox_policy *policy);
