/* Paths on a command line that the shell has not run, and so has not expanded. */
#pragma once

#include "cmd/completion/completion_offer.h"

/* With a leading `~` or `$NAME` replaced. The caller frees. */
char *completion_expand_path(const char *word);
/* The entries of the folder that `typed` leads into. A folder ends with a slash. */
void completion_add_paths(struct offer *offer, const char *typed, bool folders_only);
