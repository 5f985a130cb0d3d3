/* What the board's keys do. Each action is a `sessions` command, so it has that command's guards.
 */
#pragma once

#include "cmd/board/board.h"

void actions_on_key(struct board *board, int key);
/* For an errand that was an action, or that read something for a question. */
void actions_take(struct board *board, struct errand *ended);
