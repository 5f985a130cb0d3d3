#include "cmd/commands.h"

const struct command cmd_requests = { .name = "requests", .summary = "PLACEHOLDER", .hidden = true };
