/*
 * The forked side of a sandbox. The keeper makes the namespaces and waits for pid 1, which confines
 * itself and then forks a monitor for each job, until `control` hangs up.
 */
#pragma once

#include <stdbool.h>

/*
 * Pid 1 first waits for its plan. Where nothing is confined, the keeper serves the jobs itself.
 * These processes leave by _exit: the exit handlers are the parent's.
 */
_Noreturn void keeper_run(int control, bool confined);
