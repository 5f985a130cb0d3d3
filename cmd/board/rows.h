/* The board's sessions, those that need the user first. */
#pragma once

#include "cmd/cli/context.h"
#include "sessions/store/consumption.h"
#include "sessions/store/status.h"

/* In the order of the board. Those before ROW_WORKING need the user. */
enum row_state {
	ROW_ASKS,
	ROW_MISSED, /* a message */
	ROW_FAILED,
	ROW_FINISHED,
	ROW_WORKING,
	ROW_IN_USE,
	ROW_PARKED,
	ROW_IDLE,
};

struct row {
	const struct session *session;
	int64_t id;
	enum status status;
	enum row_state state;
	time_t since;            /* 0 for a state without an age */
	struct consumption used; /* as of the last scan */
	bool is_hidden;          /* by the filter; such rows come last */
};

/* The caller sets `spans_repos`, and may change `filter` and `selected`. */
struct rows {
	bool spans_repos;
	struct buf filter;
	int64_t selected; /* a session's id, so that a row which moves stays selected */

	struct row *items;
	size_t len, cap;
	size_t shown;
	int64_t bytes;
	struct sessions sessions;
	struct tree_users users;
	int64_t changes, scanned_at;
};

/* Reads the database only if it has changed. *rings is set if a session has begun to need the user.
 */
int rows_refresh(struct rows *rows, struct context *context, bool *rings, struct error *err);
/* After a change of the filter. */
void rows_sort(struct rows *rows);
/* NULL if none is shown. Valid until the next refresh. */
const struct row *rows_selected(const struct rows *rows);
void rows_move(struct rows *rows, int64_t steps);

/* Add the heading, and a line for each that is shown. */
void rows_render(const struct rows *rows, size_t width, struct strv *lines);
/* All that a narrow table may have left out of a row, as one line. The caller frees. */
char *row_details(const struct row *row);
void rows_free(struct rows *rows);
