/*
 * The far side of a sandbox. The keeper makes the namespaces and waits for pid 1, which confines
 * itself and then forks a monitor for each job, until the control socket hangs up. Where nothing is
 * confined, the keeper serves the jobs itself.
 */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

/*
 * Start this program afresh as a keeper, so that it inherits no thread's locks, and none of our
 * memory or environment. Returns its id, or -1 with errno set.
 */
pid_t keeper_start(int control, bool confined);
/* The first call in main. It does not return if keeper_start has started this process. */
void keeper_run_if_asked(const char *const *argv);
