#include "cmd/commands.h"

const struct command cmd_trust = { .name = "trust", .summary = "PLACEHOLDER", .hidden = true };
