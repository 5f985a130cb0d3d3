#include "cmd/commands.h"

const struct command cmd_config = { .name = "config", .summary = "PLACEHOLDER", .hidden = true };
