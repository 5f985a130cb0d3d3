/* Finds out, beside the board, what `cleanup` would remove. */
#pragma once

#include "cmd/board/board.h"

/* Unless one is under way. */
void survey_start(struct board *board);
/* This also fills in a question that waits for it. */
void survey_take(struct board *board, const struct errand *ended);
