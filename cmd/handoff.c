#include "cmd/commands.h"

const struct command cmd_handoff = { .name = "handoff", .summary = "PLACEHOLDER", .hidden = true };
