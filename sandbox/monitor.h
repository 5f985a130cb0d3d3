/*
 * The parent of one job, inside the sandbox. It leads the job's session and keeps the command in a
 * process group of its own, because the kernel ignores Ctrl-Z for a group with no such parent.
 */
#pragma once

/* In a forked process that blocks all signals: read a job from `channel`, and see it to its end. */
_Noreturn void monitor_run(int channel, int most_processes);
