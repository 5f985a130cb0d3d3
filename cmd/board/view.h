/* Lays the board out on the terminal. */
#pragma once

#include "cmd/board/board.h"

void view_draw(struct board *board);
