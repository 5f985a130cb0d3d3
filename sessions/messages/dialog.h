/* Reads a dialog off an agent's screen, which is given as plain lines. Nothing here makes a system
 * call. */
#pragma once

#include "base/strv.h"

enum { QUESTION_MAX_COLUMNS = 300 };

/* Whether its last lines say how to answer, as in "(y/n)" or "Enter to confirm". */
bool dialog_is_shown(const struct strv *screen);
/* Whether any of `texts` is on it. */
bool dialog_shows_any(const struct strv *screen, const struct strv *texts);
/* The last line that asks something, or else the last of all. NULL for a blank screen. The caller
 * frees. */
char *dialog_question(const struct strv *screen);
/* Untrusted text as one short, printable line. NULL if it is blank. The caller frees. */
char *dialog_tidy(const char *text);
/* Whether typing `answer` has done no more than echo it or move a pointer, so that it still needs
 * its Enter. */
bool dialog_awaits_enter(const struct strv *before, const struct strv *after, const char *answer);
