#include "cmd/commands.h"

const struct command cmd_attach = { .name = "attach", .summary = "PLACEHOLDER", .hidden = true };
