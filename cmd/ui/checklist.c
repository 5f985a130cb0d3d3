#include "cmd/ui/checklist.h"

#include "base/str.h"
#include "base/text.h"
#include "base/units.h"
#include "cmd/ui/screen.h"

#define KEYS "Space: tick  a: all  n: none  Enter: go ahead  q: cancel"
#define FEW_KEYS "Space: tick  Enter: go  q: cancel"

enum {
	MARGIN = 6,      /* the pointer and the box */
	FIXED_LINES = 4, /* the title and the heading; the tally and the keys */
};

struct viewer {
	struct checklist *list;
	struct screen screen;
	size_t cursor;
	size_t top;          /* the first row in view */
	const char *refusal; /* shown in place of the keys, until the next one */
};

static void viewer_free(struct viewer *viewer)
{
	screen_free(&viewer->screen);
}

static size_t page_size(const struct viewer *viewer)
{
	return viewer->screen.height > FIXED_LINES ? viewer->screen.height - FIXED_LINES : 1;
}

static void scroll(struct viewer *viewer)
{
	size_t page = page_size(viewer);
	size_t last_top = viewer->list->count > page ? viewer->list->count - page : 0;

	if (viewer->top > last_top)
		viewer->top = last_top;
	if (viewer->cursor < viewer->top)
		viewer->top = viewer->cursor;
	if (viewer->cursor >= viewer->top + page)
		viewer->top = viewer->cursor - page + 1;
}

static void add_text(const struct viewer *viewer, struct strv *lines, const char *text)
{
	auto_free char *printable = text_printable(text);

	strv_add_owned(lines, text_truncate(printable, viewer->screen.width));
}

static void add_tally(const struct viewer *viewer, struct strv *lines)
{
	const struct checklist *list = viewer->list;
	int64_t bytes = 0;
	size_t ticked = 0;

	for (size_t i = 0; i < list->count; i++) {
		ticked += list->rows[i].ticked;
		bytes += list->rows[i].ticked ? list->rows[i].bytes : 0;
	}
	auto_free char *size = units_size(bytes);
	auto_free char *text = str_format("%zu ticked, %s. Row %zu of %zu.", ticked, size,
					  viewer->cursor + 1, list->count);
	add_text(viewer, lines, text);
}

static const char *box(const struct checklist_row *row)
{
	if (row->locked)
		return " - ";
	return row->ticked ? "[x]" : "[ ]";
}

static void draw(struct viewer *viewer)
{
	const struct checklist *list = viewer->list;
	size_t width = viewer->screen.width > MARGIN ? viewer->screen.width - MARGIN : 1;
	auto_free char *table = table_render(list->table, width);
	auto_strv lines = { 0 };
	auto_strv rows = { 0 };

	scroll(viewer);
	strv_split(&rows, table, '\n');
	add_text(viewer, &lines, list->title);
	strv_format(&lines, "%*s%s", MARGIN, "", rows.items[0]);
	for (size_t i = viewer->top; i < list->count && i < viewer->top + page_size(viewer); i++)
		strv_format(&lines, "%c %s %s", i == viewer->cursor ? '>' : ' ',
			    box(&list->rows[i]), rows.items[i + 1]);
	add_tally(viewer, &lines);
	add_text(
		viewer, &lines,
		str_or(viewer->refusal, text_width(KEYS) > viewer->screen.width ? FEW_KEYS : KEYS));
	screen_draw(&viewer->screen, &lines);
}

static void move_up(struct viewer *viewer, size_t steps)
{
	viewer->cursor -= steps < viewer->cursor ? steps : viewer->cursor;
}

static void move_down(struct viewer *viewer, size_t steps)
{
	size_t below = viewer->list->count - 1 - viewer->cursor;

	viewer->cursor += steps < below ? steps : below;
}

static void obey(struct viewer *viewer, int key)
{
	struct checklist *list = viewer->list;
	struct checklist_row *row = &list->rows[viewer->cursor];

	viewer->refusal = key == ' ' ? row->locked : NULL;
	if (key == ' ')
		row->ticked = !row->ticked && !row->locked;
	else if (key == 'a' || key == 'n')
		for (size_t i = 0; i < list->count; i++)
			list->rows[i].ticked = key == 'a' && !list->rows[i].locked;
	else if (key == KEY_UP || key == 'k')
		move_up(viewer, 1);
	else if (key == KEY_DOWN || key == 'j')
		move_down(viewer, 1);
	else if (key == KEY_PAGE_UP || key == KEY_HOME)
		move_up(viewer, key == KEY_HOME ? list->count : page_size(viewer));
	else if (key == KEY_PAGE_DOWN || key == KEY_END)
		move_down(viewer, key == KEY_END ? list->count : page_size(viewer));
}

static enum checklist_end converse(struct viewer *viewer)
{
	for (;;) {
		draw(viewer);
		int key = screen_read_key(&viewer->screen);

		if (key == '\r' || key == '\n')
			return CHECKLIST_ACCEPTED;
		if (key == 'q' || key == KEY_ESCAPE)
			return CHECKLIST_DECLINED;
		if (key == KEY_INTERRUPT)
			return CHECKLIST_INTERRUPTED;
		obey(viewer, key);
	}
}

int checklist_ask(struct checklist *list, enum checklist_end *end, struct error *err)
{
	AUTO(viewer) viewer = { .list = list };

	if (screen_open(&viewer.screen, err) < 0)
		return -1;
	*end = converse(&viewer);
	return 0;
}
