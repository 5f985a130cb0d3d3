#include "cmd/commands.h"

const struct command cmd_denials = { .name = "denials", .summary = "PLACEHOLDER", .hidden = true };
