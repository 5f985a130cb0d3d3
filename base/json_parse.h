/* JSON that people write by hand, read so that a fault can be reported with its line. */
#pragma once

#include "base/json.h"

/* Where a value starts; for a member of an object, where its key does. */
struct json_place {
	const cJSON *value;
	unsigned line;
	size_t start, end; /* of the value itself, in the text as UTF-8 without a byte-order mark */
	bool trailing_comma;
};

struct json_document {
	cJSON *root; /* NULL if there is nothing but white space and comments */
	struct {
		struct json_place *items; /* in the order of the text */
		size_t len, cap;
	} places;
	bool takes_repeats; /* the caller sets it: a repeated key is then no error */
};

/*
 * As json_parse, but also takes comments, trailing commas, no-break spaces, a byte-order mark,
 * UTF-16 and any line ends. Strings must be valid Unicode.
 */
int json_parse_relaxed(const char *bytes, size_t len, struct json_document *document,
		       struct error *err);
/* NULL unless it is one of the document's values. */
const struct json_place *json_place_of(const struct json_document *document, const cJSON *value);
/* The line of one of the document's values, counted from 1. */
unsigned json_line(const struct json_document *document, const cJSON *value);
void json_document_free(struct json_document *document);
