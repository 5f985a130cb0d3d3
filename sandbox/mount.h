/* Carries out a mount plan. */
#pragma once

#include "sandbox/plan.h"

/*
 * Make the plan this process's whole file system. The caller must be pid 1 of fresh user, pid and
 * mount namespaces. No symbolic link is followed, on the host or inside.
 */
int mount_apply(const struct plan *plan, struct error *err);
