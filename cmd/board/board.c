#include "cmd/board/board.h"

#include <poll.h>
#include <signal.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/str.h"
#include "cmd/board/actions.h"
#include "cmd/board/display.h"
#include "cmd/board/preview.h"
#include "cmd/board/question.h"
#include "cmd/board/survey.h"
#include "cmd/board/view.h"

enum {
	IDLE_TICK_MS = 1000,
	LIVE_TICK_MS = 250, /* while the selected session's screen may be moving */
	ERRAND_TICK_MS = 100,
};

static int watch_signals(struct error *err)
{
	static const int watched[] = { SIGWINCH, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP };
	sigset_t mask;

	sigemptyset(&mask);
	for (size_t i = 0; i < ARRAY_LEN(watched); i++)
		sigaddset(&mask, watched[i]);
	sigprocmask(SIG_BLOCK, &mask, NULL);
	int signals = signalfd(-1, &mask, SFD_CLOEXEC | SFD_NONBLOCK);
	return signals < 0 ? err_sys(err, "cannot watch for signals") : signals;
}

/* Returns the one that ends the board, or 0. */
static int take_signals(int signals)
{
	struct signalfd_siginfo info;

	while (read(signals, &info, sizeof(info)) == sizeof(info)) {
		if (info.ssi_signo == SIGTSTP)
			display_suspend();
		else if (info.ssi_signo != SIGWINCH)
			return (int)info.ssi_signo;
	}
	return 0;
}

static void take_errands(struct board *board)
{
	struct errand ended;

	while (errands_step(&board->errands, &ended)) {
		if (ended.purpose == ERRAND_PREVIEW)
			preview_take(board, &ended);
		else if (ended.purpose == ERRAND_SURVEY)
			survey_take(board, &ended);
		else
			actions_take(board, &ended);
		errand_free(&ended);
	}
}

static int next_tick(const struct board *board)
{
	const struct row *row = rows_selected(&board->rows);

	if (board->errands.len > (errands_find(&board->errands, ERRAND_SURVEY) != NULL) ||
	    board->question.is_loading)
		return ERRAND_TICK_MS;
	return row && row->state == ROW_WORKING && board->preview.kind == PREVIEW_SCREEN
		       ? LIVE_TICK_MS
		       : IDLE_TICK_MS;
}

static void refresh(struct board *board)
{
	auto_error failure = { 0 };
	bool rings = false;

	/* Such as a database that is busy for a moment. The rows stay as they were. */
	if (rows_refresh(&board->rows, &board->context, &rings, &failure) < 0)
		str_set(&board->notice, failure.message);
	if (rings)
		display_ring();
}

static int loop(struct board *board, int signals)
{
	struct pollfd fds[] = { { .fd = STDIN_FILENO, .events = POLLIN },
				{ .fd = signals, .events = POLLIN } };
	int64_t refreshed_at = clock_ms();

	while (!board->has_left &&
	       (!board->is_leaving || errands_find(&board->errands, ERRAND_ACTION))) {
		preview_update(board);
		view_draw(board);
		if (clock_ms() >= board->survey_due)
			survey_start(board);
		poll(fds, ARRAY_LEN(fds), next_tick(board));
		int fatal = fds[0].revents & (POLLHUP | POLLERR) ? SIGHUP : take_signals(signals);
		if (fatal)
			return 128 + fatal;
		for (int key; !board->has_left && (key = display_read_key()) != DISPLAY_NO_KEY;)
			actions_on_key(board, key);
		size_t errands = board->errands.len;
		take_errands(board);
		if (errands != board->errands.len ||
		    clock_ms() - refreshed_at >= IDLE_TICK_MS - ERRAND_TICK_MS) {
			refresh(board);
			refreshed_at = clock_ms();
		}
	}
	return STATUS_OK;
}

int board_run(struct board *board, struct error *err)
{
	auto_close int signals = watch_signals(err);

	/* The tree that it was started in may be removed from it. */
	if (board->context.scope.session_id && chdir(board->context.scope.repo.path) < 0)
		return err_sys(err, "cannot change to '%s'", board->context.scope.repo.path);
	board->context.store.notify = NULL;
	if (signals < 0 || rows_refresh(&board->rows, &board->context, &(bool){ false }, err) < 0)
		return -1;
	int status = display_open(err) < 0 ? -1 : loop(board, signals);
	display_close();
	return status;
}

void board_free(struct board *board)
{
	errands_free(&board->errands);
	question_free(&board->question);
	strv_free(&board->preview.pane.lines);
	free(board->preview.key);
	strv_free(&board->output);
	free(board->cleanup);
	free(board->notice);
	free(board->last_agent);
	rows_free(&board->rows);
	context_free(&board->context);
}
