#include "cmd/commands.h"

const struct command cmd_queue = { .name = "queue", .summary = "PLACEHOLDER", .hidden = true };
