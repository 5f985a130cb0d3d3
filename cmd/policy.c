#include "cmd/commands.h"

const struct command cmd_policy = { .name = "policy", .summary = "PLACEHOLDER", .hidden = true };
