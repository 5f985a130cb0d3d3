#include "cmd/commands.h"

const struct command cmd_send = { .name = "send", .summary = "PLACEHOLDER", .hidden = true };
