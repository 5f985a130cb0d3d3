#include "cmd/commands.h"

const struct command cmd_approve = { .name = "approve", .summary = "PLACEHOLDER", .hidden = true };
