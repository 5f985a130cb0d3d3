/* `fetch --host`. */
#pragma once

#include "cmd/ssh/target_hosts.h"

/* Into the repository around the working folder. Returns as a command's `run` does. */
int fetch_host(const struct target_hosts *where, const struct args *args, struct error *err);
