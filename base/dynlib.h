/*
 * Libraries that load on first use, because linking them would slow every start.
 * A user lists the functions it needs in an X-macro and gets a table with their real types.
 */
#pragma once

#include "base/error.h"

struct dynlib_symbol {
	const char *name;
	size_t offset; /* of its pointer in the table */
};

#define DYNLIB_MEMBER(function) __typeof__(function) *(function);
#define DYNLIB_SYMBOL(table_type, function) { #function, offsetof(table_type, function) },

/* Fill `table` from the library `soname`, which stays loaded for good. */
int dynlib_load(const char *soname, const struct dynlib_symbol *symbols, size_t count, void *table,
		struct error *err);
