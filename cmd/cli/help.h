/* The help, written to standard output from the commands' descriptions. */
#pragma once

#include "cmd/cli/command.h"

void help_overview(void);
void help_command(const struct command *command);
