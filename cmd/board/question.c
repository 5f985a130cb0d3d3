#include "cmd/board/question.h"

#include <string.h>
#include <sys/param.h>
#include <wchar.h>

#include "base/str.h"
#include "cmd/board/display.h"
#include "sessions/agents/launch.h"

struct question *question_open(struct board *board, enum question_kind kind, char *prompt,
			       char *title, int64_t subject, const char *const *words)
{
	struct question *question = &board->question;

	question_free(question);
	*question = (struct question){ .kind = kind, .subject = subject };
	question->prompt = prompt;
	question->title = title;
	strv_add_all(&question->words, words);
	return question;
}

void question_run(struct board *board)
{
	struct question *question = &board->question;
	auto_error failure = { 0 };
	struct errand *errand = errands_start(&board->errands, ERRAND_ACTION,
					      strv_argv(&question->words), &failure);

	str_set(&board->notice, failure.message);
	if (errand) {
		errand->subject = question->subject;
		errand->is_quiet = question->is_quiet;
		errand->changes_survey =
			str_in(*question->words.items,
			       ARGV("cleanup", "land", "list", "pin", "rm", "stop", "unpin"));
		errand->title = STEAL(question->title);
		strv_add_all(&errand->words, strv_argv(&question->words));
		strv_add_all(&errand->next, strv_argv(&question->next));
	}
	question_free(question);
}

bool pane_scroll(struct pane *pane, int key)
{
	int64_t page = MAX((int64_t)pane->height - 1, 1);

	if (key != DISPLAY_PAGE_UP && key != DISPLAY_PAGE_DOWN && key != ' ' && key != 'b')
		return false;
	pane->scrolled += key == DISPLAY_PAGE_UP || key == 'b' ? -page : page;
	return true;
}

static void drop_character(struct buf *text)
{
	size_t len = text->len;

	while (len && (text->data[--len] & 0xc0) == 0x80)
		continue;
	buf_truncate(text, len);
}

static void edit(struct buf *text, int key, bool is_pasted)
{
	if (key == DISPLAY_BACKSPACE) {
		drop_character(text);
	} else if (key == CONTROL('U')) {
		buf_truncate(text, 0);
	} else if (key == CONTROL('W')) {
		do
			drop_character(text);
		while (text->len && text->data[text->len - 1] != ' ');
	} else if (is_pasted && (key == '\r' || key == '\n' || key == '\t')) {
		buf_add_char(text, key == '\t' ? '\t' : '\n');
	} else if (key >= ' ' && key < DISPLAY_UP && text->len <= LAUNCH_MAX_PROMPT) {
		buf_format(text, "%lc", (wint_t)key);
	}
}

static void move_cursor(struct question *question, int key)
{
	size_t at = question->text.len;
	auto_buf whole = { 0 };

	buf_format(&whole, "%s%s", buf_str(&question->text), buf_str(&question->rest));
	if (key == DISPLAY_HOME || key == DISPLAY_END)
		at = key == DISPLAY_HOME ? 0 : whole.len;
	else if (key == DISPLAY_LEFT)
		while (at && (whole.data[--at] & 0xc0) == 0x80)
			continue;
	else
		while (at < whole.len && (whole.data[++at] & 0xc0) == 0x80)
			continue;
	buf_truncate(&question->text, 0);
	buf_truncate(&question->rest, 0);
	buf_add(&question->text, buf_str(&whole), at);
	buf_add_str(&question->rest, whole.data + at);
}

static void accept_text(struct board *board, struct question *question)
{
	if (question->is_valid && !question->is_valid(board, question))
		return;
	/* An option without a text is left out. */
	if (!question->option || question->text.len)
		strv_format(&question->words, "%s%s", str_or(question->option, ""),
			    buf_str(&question->text));
	if (question->then)
		question->then(board, question);
	else
		question_run(board);
}

static void on_text_key(struct board *board, struct question *question, int key)
{
	bool cancels = !board->is_pasting && (key == DISPLAY_ESCAPE || key == CONTROL('C'));
	bool accepts = !board->is_pasting && (key == '\r' || key == '\n');

	if (accepts || key == DISPLAY_LEFT || key == DISPLAY_RIGHT || key == DISPLAY_HOME ||
	    key == DISPLAY_END)
		move_cursor(question, accepts ? DISPLAY_END : key);
	edit(&question->text, key, board->is_pasting);
	if (question->kind == QUESTION_FILTER) {
		buf_truncate(&board->rows.filter, 0);
		if (!cancels)
			buf_format(&board->rows.filter, "%s%s", buf_str(&question->text),
				   buf_str(&question->rest));
		rows_sort(&board->rows);
	}
	if (accepts && question->kind == QUESTION_TEXT)
		accept_text(board, question);
	else if (accepts || cancels)
		question_free(question);
}

void question_on_key(struct board *board, int key)
{
	struct question *question = &board->question;

	if (question->kind == QUESTION_TEXT || question->kind == QUESTION_FILTER) {
		on_text_key(board, question, key);
	} else if (key == DISPLAY_UP || key == DISPLAY_DOWN) {
		question->pane.scrolled += key == DISPLAY_UP ? -1 : 1;
	} else if (question->kind == QUESTION_CONFIRM && (key == 'y' || key == 'Y') &&
		   !board->is_pasting) {
		if ((question->was_seen || !question->pane.lines.len) && !question->is_loading)
			question_run(board);
	} else if (!board->is_pasting && !pane_scroll(&question->pane, key)) {
		question_free(question);
	}
}

void question_free(struct question *question)
{
	free(question->prompt);
	free(question->title);
	strv_free(&question->pane.lines);
	buf_free(&question->text);
	buf_free(&question->rest);
	strv_free(&question->words);
	strv_free(&question->next);
	*question = (struct question){ 0 };
}
