/* What the board shows of the selected session. */
#pragma once

#include "cmd/board/board.h"

/* Bring it up to date, or start the errand that will. */
void preview_update(struct board *board);
void preview_take(struct board *board, const struct errand *ended);
void preview_switch(struct board *board, enum preview_kind kind);
/* Add what an errand that looks has said, and then what it printed, in the colours of a patch. */
void preview_add_errand(const struct errand *ended, struct strv *lines);
