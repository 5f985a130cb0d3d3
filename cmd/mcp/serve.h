/* The loop of `sessions mcp`: a message on each line of standard input, and the calls under way. */
#pragma once

#include "base/error.h"

/* Returns once the input has ended, and with it every call that changes a session. */
int serve_run(size_t max_live, struct error *err);
