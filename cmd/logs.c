#include "cmd/commands.h"

const struct command cmd_logs = { .name = "logs", .summary = "PLACEHOLDER", .hidden = true };
