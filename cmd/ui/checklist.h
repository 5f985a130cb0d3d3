/* A full-screen list to tick, on the terminal of standard input and standard error. */
#pragma once

#include <stdint.h>

#include "cmd/ui/table.h"

struct checklist_row {
	bool ticked;
	const char *locked; /* why it cannot be ticked, or NULL */
	int64_t bytes;      /* added up over the ticked rows */
};

struct checklist {
	const char *title;
	const struct table *table; /* with a heading, and one line for each row */
	struct checklist_row *rows;
	size_t count; /* at least 1 */
};

enum checklist_end {
	CHECKLIST_ACCEPTED,
	CHECKLIST_DECLINED,
	CHECKLIST_INTERRUPTED, /* by Ctrl-C */
};

/* The terminal is put back as it was, also before a signal ends the program. */
int checklist_ask(struct checklist *list, enum checklist_end *end, struct error *err);
