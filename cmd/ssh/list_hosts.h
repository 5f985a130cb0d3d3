/* `list --host A --host B`. */
#pragma once

#include "cmd/ssh/target_hosts.h"

/* Returns as a command's `run` does. */
int list_hosts(const struct target_hosts *where, const struct args *args, struct error *err);
