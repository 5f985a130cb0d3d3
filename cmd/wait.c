#include "cmd/commands.h"

const struct command cmd_wait = { .name = "wait", .summary = "PLACEHOLDER", .hidden = true };
