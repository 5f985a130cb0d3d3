/*
 * Aligned columns on standard output. Cells may hold any text: it is made printable. A table gives
 * way to a narrow terminal as its columns allow; in a pipe it is always whole, a line to a row.
 */
#pragma once

#include "cmd/ui/output.h"

struct table_column {
	const char *title; /* if the first column has none, there is no heading line */
	bool right;        /* aligned to the right, as numbers are */
	bool flexible;     /* may be cut short */
	bool wraps;        /* as the last one shown, goes on in further lines; never optional */
	bool sparse;       /* left out if all its cells are empty */
	unsigned optional; /* if not 0, may be left out: those with the highest number first */
};

struct table_cell {
	char *text;
	enum style style;
};

/* Start it as `AUTO(table) table = TABLE(columns);` */
struct table {
	const struct table_column *columns;
	size_t column_count;
	size_t roomy; /* rather than get narrower than this, a column makes others go; 0 for the
			 usual */
	struct {
		struct table_cell *items;
		size_t len, cap;
	} cells;
};

#define TABLE(array)                                                                               \
	{                                                                                          \
		.columns = (array), .column_count = ARRAY_LEN(array)                               \
	}

/* Each adds the next cell, row by row. NULL is an empty cell. */
void table_add(struct table *table, const char *text);
void table_add_owned(struct table *table, char *text);
void table_add_styled(struct table *table, enum style style, const char *text);

void table_print(const struct table *table);
/* The lines that table_print writes when `width` columns are to hand; 0 is no limit. */
char *table_render(const struct table *table, size_t width);

void table_free(struct table *table);
