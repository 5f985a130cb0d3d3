/* Follows an unfinished command line through the command table. */
#pragma once

#include "cmd/completion/completion_offer.h"

/*
 * `words` follow the program's name and have lost their quotes. The last one, which may be empty,
 * ends at the cursor. Any -C among them changes this process's folder.
 */
void completion_for_line(const struct strv *words, struct offer *offer);
