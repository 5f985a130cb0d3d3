#include "cmd/cli/commands.h"
const struct command cmd_board = { .name = "board", .summary = "x" };
