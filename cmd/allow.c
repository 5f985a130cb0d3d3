#include "cmd/commands.h"

const struct command cmd_allow = { .name = "allow", .summary = "PLACEHOLDER", .hidden = true };
