#include "cmd/commands.h"

const struct command cmd_probe_inside = { .name = "__probe-inside", .summary = "PLACEHOLDER", .hidden = true };
