/*
 * The forked side of a sandbox. The keeper makes the namespaces and waits for pid 1, which confines
 * itself and then forks a monitor for each job, until `control` hangs up.
 */
#pragma once

#include "sandbox/plan.h"

/*
 * Without a plan nothing is confined, and the keeper serves the jobs itself.
 * These processes leave by _exit: the exit handlers are the parent's.
 */
_Noreturn void keeper_run(int control, const struct plan *plan);
