#include "cmd/board/preview.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/ui/patch.h"
#include "sessions/supervisor/last_screen.h"

enum { SCREEN_PATIENCE_MS = 100 };

/* The session's id, and then all that changes when its work does. */
static char *make_key(const struct board *board, const struct row *row)
{
	const struct session_row *stored = &row->session->row;

	return str_format("%lld %d %d %lld %lld %lld", (long long)row->id, board->preview.kind,
			  row->state, (long long)row->since, (long long)stored->last_active_at,
			  (long long)stored->checkpoint_bytes);
}

static void replace(struct pane *pane, struct strv *owned)
{
	strv_free(&pane->lines);
	pane->lines = *owned;
	*owned = (struct strv){ 0 };
}

void preview_switch(struct board *board, enum preview_kind kind)
{
	board->preview.kind = kind;
	board->preview.pane.scrolled = 0;
	str_set(&board->preview.key, NULL);
	strv_free(&board->preview.pane.lines);
	if (kind == PREVIEW_OUTPUT)
		strv_add_all(&board->preview.pane.lines, strv_argv(&board->output));
}

static void start_reading(struct board *board, const struct row *row, const char *key)
{
	auto_free char *id = str_format("%lld", (long long)row->id);
	struct errand *errand = errands_start(
		&board->errands, ERRAND_PREVIEW,
		ARGV(board->preview.kind == PREVIEW_DIFF ? "diff" : "checkpoints", id), NULL);

	if (errand)
		errand->title = str_dup(key);
}

void preview_update(struct board *board)
{
	const struct row *row = rows_selected(&board->rows);
	struct preview *preview = &board->preview;
	auto_strv lines = { 0 };

	if (preview->kind == PREVIEW_OUTPUT)
		return;
	if (!row || (preview->key && strtoll(preview->key, NULL, 10) != row->id))
		preview_switch(board, preview->kind);
	auto_free char *key = row ? make_key(board, row) : NULL;
	bool is_current = str_eq(key, preview->key);
	if (!row ||
	    (is_current && (preview->kind != PREVIEW_SCREEN || !status_protects(row->status))))
		return;
	if (preview->kind != PREVIEW_SCREEN) {
		if (!errands_find(&board->errands, ERRAND_PREVIEW))
			start_reading(board, row, key);
	} else if (session_screen(&board->context.store, row->session, SCREEN_PATIENCE_MS, &lines,
				  NULL) == 0) {
		replace(&preview->pane, &lines);
		str_set(&preview->key, key);
	}
}

void preview_add_errand(const struct errand *ended, struct strv *lines)
{
	auto_buf text = { 0 };
	size_t width = output_width();

	VEC_EACH(line, &ended->lines) {
		auto_strv parts = { 0 };

		text_wrap(*line, width, &parts);
		VEC_EACH(part, &parts)
			strv_format(lines, "%s%s", output_style(STYLE_YELLOW), *part);
	}
	errand_read_output(ended, &text);
	/* A NUL would hide the rest. */
	for (char *at = buf_str(&text); (at = memchr(at, 0, text.len - (size_t)(at - text.data)));)
		*at = '\1';
	for (char *rest = text.data, *line; (line = str_next(&rest, '\n'));) {
		auto_free char *printable = text_printable_lines(line);

		strv_format(lines, "%s%s", output_style(patch_line_style(line)), printable);
	}
}

void preview_take(struct board *board, const struct errand *ended)
{
	const struct row *row = rows_selected(&board->rows);
	auto_free char *key = row ? make_key(board, row) : NULL;
	auto_strv lines = { 0 };

	if (!str_eq(key, ended->title))
		return;
	preview_add_errand(ended, &lines);
	if (!lines.len)
		strv_add(&lines, "It has changed no file.");
	replace(&board->preview.pane, &lines);
	str_set(&board->preview.key, key);
}
