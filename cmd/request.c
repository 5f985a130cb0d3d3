#include "cmd/commands.h"

const struct command cmd_request = { .name = "request", .summary = "PLACEHOLDER", .hidden = true };
