#include "cmd/commands.h"

const struct command cmd_reject = { .name = "reject", .summary = "PLACEHOLDER", .hidden = true };
