/* What stays out of reach, however wide a grant is. */
#pragma once

#include "sessions/policy/access.h"

/*
 * Once the grants are in the policy: keep the store absent, keep git directories, settings and this
 * program read-only, and mask sockets and secrets in the granted folders. Fails if a writable one
 * is too large to search.
 */
int guard_add(const struct access *access, struct error *err);

/* Mask the sockets that are being served on the host, wherever they would show. */
void guard_sockets(const struct access *access);
