#include "cmd/commands.h"

const struct command cmd_probe = { .name = "probe", .summary = "PLACEHOLDER", .hidden = true };
