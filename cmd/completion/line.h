/* Follows an unfinished command line through the command table. */
#pragma once

#include <stdbool.h>

#include "cmd/completion/offers.h"

/*
 * `words` follow the program's name and have lost their quotes. The last one, which may be empty,
 * ends at the cursor. Any -C among them changes this process's folder.
 */
void completion_for_line(const struct strv *words, struct offer *offer);

/*
 * What zsh and fish do themselves. Bash hands over the line as it was typed, and puts what it gets
 * back into that line as it is, so both the unquoting and the quoting are ours.
 */

/*
 * Print the kind of offer, and then the entries of COMPREPLY. `line` ends at the cursor, and `tail`
 * is the end of it that readline replaces. When it is `only_listing`, the meanings are added.
 */
void completion_answer_bash(const char *line, const char *tail, bool only_listing);
