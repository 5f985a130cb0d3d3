#include "cmd/commands.h"

const struct command cmd_login = { .name = "login", .summary = "PLACEHOLDER", .hidden = true };
