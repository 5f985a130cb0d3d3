#include "cmd/ui/table.h"

#include <stdio.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"

enum {
	GAP = 2,
	ROOMY = 24,
	NARROWEST = 10, /* below this a cell says nothing, and overflowing is the lesser evil */
};

/* How one rendering uses its width. */
struct layout {
	const struct table *table;
	bool coloured;
	size_t limit;   /* 0 for none */
	size_t *widths; /* 0 for a column that is left out */
	size_t last;    /* the last column that is shown */
	bool beneath;   /* that one wraps, and has no room beside the others */
};

static void layout_free(struct layout *layout)
{
	free(layout->widths);
}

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
	size_t title = text_width(str_or(table->columns[column].title, ""));
	size_t widest = 0;

	for (size_t i = column; i < table->cells.len; i += table->column_count) {
		size_t width = text_width(table->cells.items[i].text);

		if (width > widest)
			widest = width;
	}
	return widest > title || (!widest && table->columns[column].sparse) ? widest : title;
}

static bool is_wrapped(const struct layout *layout, size_t column)
{
	return layout->limit && column == layout->last && layout->table->columns[column].wraps;
}

/* The width of a line, if no column that can give way took more than `allowed`. */
static size_t width_with(const struct layout *layout, size_t allowed)
{
	size_t total = 0;

	for (size_t i = 0; i <= layout->last; i++) {
		size_t width = layout->widths[i];
		bool gives = layout->table->columns[i].flexible || is_wrapped(layout, i);

		if (width && !(layout->beneath && i == layout->last))
			total += (total ? GAP : 0) + (gives && width > allowed ? allowed : width);
	}
	return total;
}

static bool leave_one_out(struct layout *layout)
{
	size_t *chosen = NULL;
	unsigned highest = 0;

	for (size_t i = 0; i <= layout->last; i++) {
		if (layout->widths[i] && layout->table->columns[i].optional > highest) {
			highest = layout->table->columns[i].optional;
			chosen = &layout->widths[i];
		}
	}
	if (chosen)
		*chosen = 0;
	while (layout->last && !layout->widths[layout->last])
		layout->last--;
	return chosen;
}

/* A column that wraps loses nothing by being narrow, so it gives way before any is cut. */
static size_t *next_to_give(const struct layout *layout)
{
	size_t *widest = NULL;

	if (is_wrapped(layout, layout->last) && !layout->beneath &&
	    layout->widths[layout->last] > ROOMY)
		return &layout->widths[layout->last];
	for (size_t i = 0; i <= layout->last; i++)
		if (layout->table->columns[i].flexible && !is_wrapped(layout, i) &&
		    layout->widths[i] > (widest ? *widest : NARROWEST))
			widest = &layout->widths[i];
	return widest;
}

static void fit(struct layout *layout)
{
	size_t *giver = NULL;

	while (width_with(layout, layout->table->roomy ? layout->table->roomy : ROOMY) >
	       layout->limit) {
		if (!layout->beneath && is_wrapped(layout, layout->last))
			layout->beneath = true;
		else if (!leave_one_out(layout))
			break;
	}
	while (width_with(layout, SIZE_MAX) > layout->limit && (giver = next_to_give(layout)))
		(*giver)--;
}

static void add_spaces(struct buf *out, size_t count)
{
	while (count--)
		buf_add_char(out, ' ');
}

static void add_styled(struct buf *out, const struct layout *layout, const char *text,
		       enum style style)
{
	bool styled = layout->coloured && style != STYLE_PLAIN && *text;

	buf_format(out, "%s%s%s", styled ? output_style(style) : "", text,
		   styled ? output_style(STYLE_PLAIN) : "");
}

static void render_cell(struct buf *out, const struct layout *layout, size_t index,
			const struct table_cell *cell)
{
	const struct table_column *column = &layout->table->columns[index];
	size_t width = layout->widths[index];
	auto_free char *shown = text_truncate(cell->text, width);
	size_t padding = width - text_width(shown);

	add_spaces(out, column->right ? padding : 0);
	add_styled(out, layout, shown, cell->style);
	add_spaces(out, GAP + (column->right ? 0 : padding));
}

static void end_line(struct buf *out)
{
	while (out->len && out->data[out->len - 1] == ' ')
		buf_truncate(out, out->len - 1);
	buf_add_char(out, '\n');
}

/* `column` is where the line has got to. */
static void render_wrapped(struct buf *out, const struct layout *layout, size_t column,
			   const struct table_cell *cell)
{
	size_t indent = layout->beneath ? GAP : column;
	auto_strv lines = { 0 };

	text_wrap(cell->text, layout->limit > indent ? layout->limit - indent : 1, &lines);
	VEC_EACH(line, &lines) {
		if (layout->beneath || line != lines.items) {
			end_line(out);
			add_spaces(out, indent);
		}
		add_styled(out, layout, *line, cell->style);
	}
}

static void render_row(struct buf *out, const struct layout *layout, const struct table_cell *cells,
		       size_t count)
{
	size_t column = 0;

	for (size_t i = 0; i < count && i <= layout->last; i++) {
		if (is_wrapped(layout, i)) {
			render_wrapped(out, layout, column, &cells[i]);
		} else if (layout->widths[i]) {
			render_cell(out, layout, i, &cells[i]);
			column += layout->widths[i] + GAP;
		}
	}
	end_line(out);
}

static void render_heading(struct buf *out, const struct layout *layout)
{
	size_t count = layout->last + !layout->beneath;
	auto_free struct table_cell *cells = mem_resize(NULL, layout->last + 1, sizeof(*cells));

	for (size_t i = 0; i < count; i++)
		cells[i] = (struct table_cell){ (char *)str_or(layout->table->columns[i].title, ""),
						STYLE_BOLD };
	render_row(out, layout, cells, count);
}

char *table_render(const struct table *table, size_t width)
{
	size_t count = table->column_count;
	AUTO(layout)
	layout = { .table = table,
		   .coloured = *output_style(STYLE_PLAIN),
		   .limit = width,
		   .widths = mem_resize(NULL, count, sizeof(size_t)),
		   .last = count - 1 };
	struct buf out = { 0 };

	for (size_t i = 0; i < count; i++)
		layout.widths[i] = natural_width(table, i);
	if (width)
		fit(&layout);
	if (table->columns[0].title)
		render_heading(&out, &layout);
	for (size_t row = 0; row < table->cells.len; row += count)
		render_row(&out, &layout, &table->cells.items[row], table->cells.len - row);
	return buf_steal(&out);
}

void table_print(const struct table *table)
{
	auto_free char *text = table_render(table, output_width());

	progress_clear();
	fputs(text, stdout);
}

void table_free(struct table *table)
{
	VEC_EACH(cell, &table->cells)
		free(cell->text);
	free(table->cells.items);
	*table = (struct table){ 0 };
}
