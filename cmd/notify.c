#include "cmd/commands.h"

const struct command cmd_notify = { .name = "notify", .summary = "PLACEHOLDER", .hidden = true };
