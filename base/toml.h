/* Splits TOML into statements. It interprets keys and plain strings, and no other value. */
#pragma once

#include "base/strv.h"

struct toml_statement {
	char *text;        /* without comments */
	const char *value; /* in the text; NULL for a table's header */
	struct strv path;  /* with the names of its table */
};

struct toml_statements {
	struct toml_statement *items;
	size_t len, cap;
};

/* Returns false for text that is not TOML statements; `list` then has those before the fault. */
bool toml_split(const char *text, struct toml_statements *list);
/* Its value, if that is a string on one line with no escape in it; else NULL. The caller frees. */
char *toml_string(const struct toml_statement *statement);
void toml_statements_free(struct toml_statements *list);
