/* Git's remote helper inside the sandbox. It holds no rights: the gateway decides everything. */
#pragma once

#include "base/error.h"

/* Speak gitremote-helpers(7) on standard input and output, until git has finished. */
int git_helper_run(const char *remote, struct error *err);
