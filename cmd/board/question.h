/* Asks the user, at the board's foot, before a command is run. */
#pragma once

#include "cmd/board/board.h"

/* For the command `words`, which is about the session `subject` or about none. Takes over the two
 * texts. */
struct question *question_open(struct board *board, enum question_kind kind, char *prompt,
			       char *title, int64_t subject, const char *const *words);
void question_on_key(struct board *board, int key);
/* Start its command, and close it. */
void question_run(struct board *board);
void question_free(struct question *question);

/* Returns whether the key scrolls. */
bool pane_scroll(struct pane *pane, int key);
