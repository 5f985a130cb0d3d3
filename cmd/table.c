#include "cmd/table.h"

#include <stdio.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"

enum {
	GAP = 2,
	NARROWEST = 10, /* below this a cell says nothing, and wrapping is the lesser evil */
};

void table_add_styled(struct table *table, enum style style, const char *text)
{
	*VEC_PUSH(&table->cells) = (struct table_cell){ text_printable(str_or(text, "")), style };
}

void table_add(struct table *table, const char *text)
{
	table_add_styled(table, STYLE_PLAIN, text);
}

void table_add_owned(struct table *table, char *text)
{
	table_add(table, text);
	free(text);
}

static size_t natural_width(const struct table *table, size_t column)
{
	size_t widest = text_width(str_or(table->columns[column].title, ""));

	for (size_t i = column; i < table->cells.len; i += table->column_count) {
		size_t width = text_width(table->cells.items[i].text);

		if (width > widest)
			widest = width;
	}
	return widest;
}

/* Take from the widest flexible column until the table fits, or none can give. */
static void shrink(const struct table *table, size_t *widths, size_t limit)
{
	size_t total = GAP * (table->column_count - 1);

	for (size_t i = 0; i < table->column_count; i++)
		total += widths[i];
	for (; total > limit; total--) {
		size_t *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++)
			if (table->columns[i].flexible &&
			    widths[i] > (widest ? *widest : NARROWEST))
				widest = &widths[i];
		if (!widest)
			return;
		(*widest)--;
	}
}

static void add_spaces(struct buf *out, size_t count)
{
	while (count--)
		buf_add_char(out, ' ');
}

static void render_cell(struct buf *out, const struct table_column *column, size_t width,
			const char *text, enum style style)
{
	size_t natural = text_width(text);
	auto_free char *cut = natural > width ? text_truncate(text, width) : NULL;
	const char *shown = cut ? cut : text;
	size_t padding = width - (cut ? text_width(cut) : natural);
	bool styled = style != STYLE_PLAIN && *shown;

	add_spaces(out, column->right ? padding : 0);
	if (styled)
		buf_add_str(out, output_style(style));
	buf_add_str(out, shown);
	if (styled)
		buf_add_str(out, output_style(STYLE_PLAIN));
	add_spaces(out, GAP + (column->right ? 0 : padding));
}

static void end_line(struct buf *out)
{
	while (out->len && out->data[out->len - 1] == ' ')
		buf_truncate(out, out->len - 1);
	buf_add_char(out, '\n');
}

char *table_render(const struct table *table, size_t width)
{
	const struct table_column *columns = table->columns;
	size_t count = table->column_count;
	auto_free size_t *widths = mem_resize(NULL, count, sizeof(*widths));
	bool coloured = *output_style(STYLE_PLAIN);
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++)
		widths[i] = natural_width(table, i);
	if (width)
		shrink(table, widths, width);
	if (columns[0].title) {
		for (size_t i = 0; i < count; i++)
			render_cell(&out, &columns[i], widths[i], str_or(columns[i].title, ""),
				    STYLE_BOLD);
		end_line(&out);
	}
	for (size_t row = 0; row < table->cells.len; row += count) {
		const struct table_cell *cells = &table->cells.items[row];

		for (size_t i = 0; i < count && row + i < table->cells.len; i++)
			render_cell(&out, &columns[i], widths[i], cells[i].text,
				    coloured ? cells[i].style : STYLE_PLAIN);
		end_line(&out);
	}
	return buf_steal(&out);
}

void table_print(const struct table *table)
{
	auto_free char *text = table_render(table, output_width());

	fputs(text, stdout);
}

void table_free(struct table *table)
{
	VEC_EACH(cell, &table->cells)
		free(cell->text);
	free(table->cells.items);
	*table = (struct table){ 0 };
}
