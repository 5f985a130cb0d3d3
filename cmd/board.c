#include "cmd/board/board.h"

#include <unistd.h>

#include "cmd/cli/commands.h"

static int board_command(const struct args *args, struct error *err)
{
	AUTO(board) board = { 0 };

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		error_set(err, ERROR_FAILURE, "the board needs a terminal");
		return err_hint(err, "'sessions list --watch' works without one.");
	}
	if (context_open(&board.context, err) < 0)
		return -1;
	board.rows.spans_repos = context_spans_repos(&board.context, args_has(args, "all"));
	return board_run(&board, err);
}

const struct command cmd_board = {
	.name = "board",
	.summary = "Watch and steer every session on one screen",
	.description = "Those that need you come first, and the terminal rings when another does. "
		       "Below is the selected "
		       "session's screen, diff or checkpoints. Enter attaches, and Ctrl-\\ comes "
		       "back. '?' lists the other keys.",
	.options = OPTIONS({ .name = "all", .letter = 'a', .help = "Cover every repository" }),
	.run = board_command,
};
