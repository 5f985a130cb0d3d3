#include "cmd/commands.h"

const struct command cmd_git_remote = { .name = "__git-remote", .summary = "PLACEHOLDER", .hidden = true };
