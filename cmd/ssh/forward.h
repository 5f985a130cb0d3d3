/* `sessions --host H ...`: what this machine does with a command line that is meant for another. */
#pragma once

#include "cmd/ssh/target_hosts.h"

/*
 * `words` start with the command's name. `command` is what that names here, or NULL: the other
 * machine may know more, so only `fetch` and a joined `list` are checked here. Returns as a
 * command's `run` does.
 */
int forward_run(struct target_hosts *where, const struct command *command, const char *const *words,
		struct error *err);
