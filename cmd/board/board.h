/* The board's state, and its event loop. view.h draws it, and actions.h changes it. */
#pragma once

#include "cmd/board/errand.h"
#include "cmd/board/rows.h"

enum preview_kind {
	PREVIEW_SCREEN,
	PREVIEW_DIFF,
	PREVIEW_CHECKPOINTS,
	PREVIEW_OUTPUT,
	PREVIEW_KINDS
};

/* Lines of which only some may fit. */
struct pane {
	struct strv lines;
	int64_t scrolled; /* lines from its start or, if it is read from there, from its end */
	size_t height;    /* when it was last drawn */
};

struct preview {
	enum preview_kind kind;
	struct pane pane;
	char *key; /* stands for what the lines show; when it changes, they are read again */
};

struct board;

enum question_kind {
	QUESTION_NONE,
	QUESTION_HELP,
	QUESTION_CONFIRM,
	QUESTION_TEXT,
	QUESTION_FILTER
};

/* What the user is being asked. It keeps to its session, whatever the rows do meanwhile. */
struct question {
	enum question_kind kind;
	char *prompt;
	struct pane
		pane; /* fills the screen if it has lines, all of which must be seen before a yes */
	bool is_loading, was_seen;
	bool is_quiet;         /* as in struct errand */
	struct buf text, rest; /* before and after the cursor */
	int64_t subject;
	char *title;
	struct strv words,
		next; /* the command that a yes runs, or that gets the text; and the one after it */
	const char *option; /* that the text is the value of, or NULL */
	/* Optional. If the text will not do, it says why in the prompt. */
	bool (*is_valid)(struct board *board, struct question *question);
	void (*then)(struct board *board, struct question *question); /* in place of running it */
};

struct board {
	struct context context;
	struct rows rows;
	size_t first_row; /* that is in view */
	struct errands errands;
	struct preview preview;
	struct question question;
	struct strv output; /* of the last action */
	char *notice;       /* shown until the next key */
	char *last_agent;
	bool is_pasting, is_leaving, has_left;

	char *cleanup; /* what that would free, in words; NULL until that is known */
	int64_t survey_due;
};

/* The caller opens the context, sets rows.spans_repos, and zeroes the rest. Returns the exit
 * status. */
int board_run(struct board *board, struct error *err);
void board_free(struct board *board);
