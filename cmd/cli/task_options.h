/* The options with which `new` and `run` say what runs in a session. */
#pragma once

#include "cmd/cli/args.h"
#include "sessions/run/task.h"

extern const struct option_group task_option_group;

/* Fill a zeroed task, which borrows from `args`. It reads the prompt file, if there is one. */
int task_from_args(const struct args *args, struct task *task, struct error *err);
