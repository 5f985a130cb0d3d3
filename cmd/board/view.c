#include "cmd/board/view.h"

#include <string.h>
#include <sys/param.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/text.h"
#include "cmd/board/display.h"
#include "cmd/ui/describe.h"

#define RULE "─"
#define HINTS "n new  Enter attach  ? keys  q leave"
#define FEW_HINTS "? keys"

enum {
	FOOT_LINES = 2,  /* the notice or question, and the totals */
	TITLE_LINES = 2, /* of the preview */
	LEAST_PREVIEW = 3,
	MARGIN = 2,
};

static void pad(struct frame *frame, size_t count)
{
	while (frame->lines.len < count)
		strv_add(&frame->lines, "");
}

/* Any text, made harmless and cut to fit. */
static void add_text(struct frame *frame, enum style style, const char *text)
{
	auto_free char *printable = text_printable(text);
	auto_free char *cut = text_truncate(printable, frame->width);

	strv_format(&frame->lines, "%s%s", output_style(style), cut);
}

/* Up to the foot. Returns whether its last line is in view. */
static bool add_pane(struct frame *frame, struct pane *pane, bool from_end)
{
	size_t end = frame->height > FOOT_LINES ? frame->height - FOOT_LINES : 0;
	pane->height = end > frame->lines.len ? end - frame->lines.len : 0;
	int64_t hidden = MAX((int64_t)pane->lines.len - (int64_t)pane->height, 0);

	pane->scrolled = MAX(MIN(pane->scrolled, from_end ? 0 : hidden), from_end ? -hidden : 0);
	size_t first = (size_t)(pane->scrolled + (from_end ? hidden : 0));
	for (size_t i = first; i < pane->lines.len && i < first + pane->height; i++)
		strv_add(&frame->lines, pane->lines.items[i]);
	pad(frame, end);
	return first + pane->height >= pane->lines.len;
}

static void add_rows(struct board *board, struct frame *frame)
{
	const struct rows *rows = &board->rows;
	const struct row *selected = rows_selected(rows);
	size_t place = selected ? (size_t)(selected - rows->items) : 0;
	size_t fixed = 1 + TITLE_LINES + FOOT_LINES;
	size_t room = frame->height > fixed + LEAST_PREVIEW ? (frame->height - fixed) / 2 : 1;
	size_t count = MIN(rows->shown, room);
	auto_strv lines = { 0 };

	if (!selected) {
		add_text(frame, STYLE_PLAIN,
			 rows->len ? "No session matches the filter. Esc drops it."
				   : "No sessions yet. Press n to start one.");
		return;
	}
	rows_render(rows, MAX(frame->width, MARGIN + 1) - MARGIN, &lines);
	board->first_row = MIN(MIN(board->first_row, place), rows->shown - count);
	if (place >= board->first_row + count)
		board->first_row = place + 1 - count;
	strv_format(&frame->lines, "  %s", *lines.items);
	for (size_t i = board->first_row; i < board->first_row + count; i++)
		strv_format(&frame->lines, "%c %s", i == place ? '>' : ' ', lines.items[i + 1]);
	frame->highlighted = 2 + place - board->first_row;
}

static void add_preview(struct board *board, struct frame *frame)
{
	static const char *const tabs[] = { "screen", "diff", "checkpoints", "output" };
	const struct row *row = rows_selected(&board->rows);
	enum preview_kind kind = board->preview.kind;
	const char *question = row ? describe_question(&row->session->row, row->status) : NULL;
	auto_free char *details = row ? row_details(row) : NULL;
	auto_free char *name = text_truncate(row ? row->session->row.name : "", frame->width / 3);
	auto_buf title = { 0 };

	buf_format(&title, RULE " %s%s%s " RULE, output_style(STYLE_BOLD), name,
		   output_style(STYLE_PLAIN));
	for (enum preview_kind tab = 0; tab < PREVIEW_KINDS; tab++)
		buf_format(&title, tab == kind ? "%s[%s]%s" : "%s %s %s",
			   output_style(tab == kind ? STYLE_BOLD : STYLE_DIM), tabs[tab],
			   output_style(STYLE_PLAIN));
	for (size_t i = 0; i < frame->width; i++)
		buf_add_str(&title, RULE);
	strv_add(&frame->lines, title.data);
	add_text(frame, question ? STYLE_YELLOW : STYLE_DIM, str_or(question, str_or(details, "")));
	if (row && kind != PREVIEW_SCREEN && kind != PREVIEW_OUTPUT && !board->preview.key)
		add_text(frame, STYLE_DIM, "Reading...");
	add_pane(frame, &board->preview.pane, kind == PREVIEW_SCREEN || kind == PREVIEW_OUTPUT);
}

/* The cursor stays in view. */
static void add_input(struct frame *frame, struct question *question)
{
	auto_free char *printable = text_printable(buf_str(&question->text));
	auto_free char *rest = text_printable(str_or(question->rest.data, " "));
	int under_cursor = 1;
	auto_free char *label = text_truncate(question->prompt, frame->width * 2 / 3);
	size_t room = frame->width - MIN(text_width(label) + 2, frame->width);
	const char *tail = printable + strlen(printable) - MIN(strlen(printable), room * 4);

	while (*tail && (text_width(tail) > room || (*tail & 0xc0) == 0x80))
		tail++;
	while ((rest[under_cursor] & 0xc0) == 0x80)
		under_cursor++;
	strv_format(&frame->lines, "%s%s%s %s\033[7m%.*s\033[m%s", output_style(STYLE_BOLD), label,
		    output_style(STYLE_PLAIN), tail, under_cursor, rest, rest + under_cursor);
}

static void add_question(struct board *board, struct frame *frame)
{
	struct question *question = &board->question;
	const char *ending = question->was_seen ? "[y/N]" : "Read on with Space, or Esc.";

	if (question->kind == QUESTION_TEXT || question->kind == QUESTION_FILTER) {
		add_input(frame, question);
		return;
	}
	auto_free char *text =
		str_format("%s %s", question->prompt,
			   question->kind == QUESTION_HELP || question->is_loading ? "" : ending);
	add_text(frame, STYLE_BOLD, text);
}

static void add_notice(struct board *board, struct frame *frame)
{
	struct errand *errand = errands_find(&board->errands, ERRAND_ACTION);
	const char *last =
		errand && errand->lines.len ? errand->lines.items[errand->lines.len - 1] : "";
	auto_free char *progress =
		errand ? str_format("%s (%llds): %s", errand->title,
				    (long long)(clock_ms() - errand->started_at) / 1000,
				    str_or(errand->line.data, last))
		       : NULL;

	add_text(frame, board->notice ? STYLE_BOLD : STYLE_CYAN,
		 str_or(board->notice, str_or(progress, "")));
}

static void add_totals(const struct board *board, struct frame *frame)
{
	const struct rows *rows = &board->rows;
	auto_free char *size = describe_size(rows->bytes, board->context.store.shares_blocks);
	auto_buf text = { 0 };

	if (rows->filter.len)
		buf_format(&text, "%zu of ", rows->shown);
	buf_format(&text, "%zu session%s, %s", rows->len, plural(rows->len), size);
	if (board->cleanup)
		buf_format(&text, "; %s", board->cleanup);
	const char *hints = text.len + MARGIN + strlen(HINTS) <= frame->width ? HINTS : FEW_HINTS;
	buf_format(&text, "  %*s", (int)(frame->width - MIN(frame->width, text.len + MARGIN)),
		   hints);
	add_text(frame, STYLE_DIM, text.data);
}

void view_draw(struct board *board)
{
	AUTO(frame) frame = display_start_frame();
	struct question *question = &board->question;

	if (question->pane.lines.len) {
		question->was_seen = add_pane(&frame, &question->pane, false) || question->was_seen;
	} else {
		question->was_seen = !question->is_loading;
		add_rows(board, &frame);
		if (rows_selected(&board->rows) || board->preview.kind == PREVIEW_OUTPUT)
			add_preview(board, &frame);
		pad(&frame, MAX(frame.height, FOOT_LINES) - FOOT_LINES);
	}
	if (question->kind)
		add_question(board, &frame);
	else
		add_notice(board, &frame);
	add_totals(board, &frame);
	display_draw(&frame);
}
