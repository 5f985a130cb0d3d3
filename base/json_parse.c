/* Checks the grammar and blanks out what is not JSON, so that cJSON only ever sees sound text. */
#include "base/json_parse.h"

#include <ctype.h>
#include <string.h>

#include "base/encoding.h"
#include "base/str.h"
#include "base/text.h"

#define NO_BREAK_SPACE "\xc2\xa0"

struct scanner {
	const char *start;
	char *at; /* in a NUL-terminated copy of the text */
	char *end;
	unsigned line;
	unsigned depth;
	bool relaxed;
	struct json_document *document;
};

static int fail(const struct scanner *scan, const char *problem, struct error *err)
{
	return err_set(err, "line %u: %s", scan->line, problem);
}

static int expected(const struct scanner *scan, const char *what, struct error *err)
{
	enum { EXCERPT = 24 };

	if (scan->at == scan->end)
		return err_set(err, "line %u: expected %s, but the text ends", scan->line, what);
	if (!*scan->at)
		return fail(scan, "found a NUL byte", err);
	auto_free char *excerpt = str_ndup(scan->at, EXCERPT);
	excerpt[strcspn(excerpt, "\r\n")] = '\0';
	auto_free char *shown = text_printable(excerpt);
	return err_set(err, "line %u: expected %s, but found '%s'", scan->line, what, shown);
}

/* Overwrite `count` bytes with spaces and step past them. */
static void blank(struct scanner *scan, size_t count)
{
	for (; count; count--) {
		if (scan->at[0] == '\n' || (scan->at[0] == '\r' && scan->at[1] != '\n'))
			scan->line++;
		*scan->at++ = ' ';
	}
}

static int skip_space(struct scanner *scan, struct error *err)
{
	for (;;) {
		blank(scan, strspn(scan->at, " \t\r\n"));
		if (!scan->relaxed)
			return 0;
		if (str_starts(scan->at, NO_BREAK_SPACE)) {
			blank(scan, strlen(NO_BREAK_SPACE));
		} else if (str_starts(scan->at, "//")) {
			blank(scan, strcspn(scan->at, "\r\n"));
		} else if (str_starts(scan->at, "/*")) {
			const char *close = strstr(scan->at + 2, "*/");

			if (!close)
				return fail(scan, "this comment is never closed with */", err);
			blank(scan, (size_t)(close + 2 - scan->at));
		} else {
			return 0;
		}
	}
}

/* The value of a \uXXXX at `at`, or -1. */
static long escaped_unit(const char *at)
{
	char digits[5] = { 0 };

	if (!str_starts(at, "\\u"))
		return -1;
	for (size_t i = 0; i < 4; i++) {
		if (!isxdigit((unsigned char)at[2 + i]))
			return -1;
		digits[i] = at[2 + i];
	}
	return strtol(digits, NULL, 16);
}

static int scan_escape(struct scanner *scan, struct error *err)
{
	long unit = escaped_unit(scan->at);

	if (scan->at[1] && strchr("\"\\/bfnrt", scan->at[1])) {
		scan->at += 2;
		return 0;
	}
	if (unit < 0)
		return fail(scan, "unknown escape in a string: write a backslash as \\\\", err);
	if (unit == 0)
		return fail(scan, "a string cannot hold \\u0000", err);
	scan->at += 6;
	if ((unit & 0xf800) != 0xd800)
		return 0;
	if (unit >= 0xdc00 || (escaped_unit(scan->at) & 0xfc00) != 0xdc00)
		return fail(scan, "a string holds half of a surrogate pair", err);
	scan->at += 6;
	return 0;
}

static int check_unicode(const struct scanner *scan, const char *start, struct error *err)
{
	auto_free char *text = str_ndup(start, (size_t)(scan->at - start));
	auto_free char *valid = text_valid_utf8(text);

	if (!str_eq(text, valid))
		return fail(scan, "a string is not valid UTF-8: save the file as UTF-8", err);
	return 0;
}

static int scan_string(struct scanner *scan, struct error *err)
{
	const char *start = ++scan->at;

	while (*scan->at != '"') {
		if (scan->at == scan->end || *scan->at == '\n' || *scan->at == '\r')
			return fail(scan, "this string is never closed with \"", err);
		if ((unsigned char)*scan->at < ' ')
			return fail(scan, "a control character in a string must be escaped", err);
		if (*scan->at != '\\')
			scan->at++;
		else if (scan_escape(scan, err) < 0)
			return -1;
	}
	if (scan->relaxed && check_unicode(scan, start, err) < 0)
		return -1;
	scan->at++;
	return 0;
}

static bool take(struct scanner *scan, const char *word)
{
	if (!str_starts(scan->at, word))
		return false;
	scan->at += strlen(word);
	return true;
}

static bool take_digits(struct scanner *scan)
{
	size_t count = strspn(scan->at, "0123456789");

	scan->at += count;
	return count > 0;
}

static int scan_number(struct scanner *scan, struct error *err)
{
	enum { LONGEST = 63 }; /* that cJSON reads whole */
	const char *start = scan->at;

	take(scan, "-");
	if ((!take(scan, "0") && !take_digits(scan)) || (take(scan, ".") && !take_digits(scan)))
		return expected(scan, "a digit", err);
	if (take(scan, "e") || take(scan, "E")) {
		if (!take(scan, "+"))
			take(scan, "-");
		if (!take_digits(scan))
			return expected(scan, "a digit", err);
	}
	return scan->at - start > LONGEST ? fail(scan, "this number is too long", err) : 0;
}

static int scan_key(struct scanner *scan, struct error *err)
{
	if (*scan->at != '"')
		return expected(scan, "a key in double quotes", err);
	if (scan_string(scan, err) < 0 || skip_space(scan, err) < 0)
		return -1;
	return take(scan, ":") ? skip_space(scan, err) : expected(scan, "':' after the key", err);
}

static int scan_value(struct scanner *scan, bool keyed, struct error *err);

/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static int scan_container(struct scanner *scan, struct error *err)
{
	bool object = *scan->at++ == '{';
	const char *close = object ? "}" : "]";
	size_t self = scan->document->places.len - 1;

	if (++scan->depth > JSON_MAX_DEPTH)
		return err_set(err, "line %u: nested more than %d levels deep", scan->line,
			       JSON_MAX_DEPTH);
	if (skip_space(scan, err) < 0)
		return -1;
	while (!take(scan, close)) {
		if (scan_value(scan, object, err) < 0 || skip_space(scan, err) < 0)
			return -1;
		if (take(scan, close))
			break;
		char *comma = scan->at;
		if (!take(scan, ","))
			return expected(scan, object ? "',' or '}'" : "',' or ']'", err);
		if (skip_space(scan, err) < 0)
			return -1;
		if (*scan->at == *close && !scan->relaxed)
			return expected(scan, "a value after ','", err);
		if (*scan->at == *close) {
			*comma = ' ';
			scan->document->places.items[self].trailing_comma = true;
		}
	}
	scan->depth--;
	return 0;
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static int scan_by_kind(struct scanner *scan, struct error *err)
{
	if (*scan->at == '{' || *scan->at == '[')
		return scan_container(scan, err);
	if (*scan->at == '"')
		return scan_string(scan, err);
	if (*scan->at == '-' || isdigit((unsigned char)*scan->at))
		return scan_number(scan, err);
	if (take(scan, "true") || take(scan, "false") || take(scan, "null"))
		return 0;
	return expected(scan, "a value (text goes in double quotes)", err);
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static int scan_value(struct scanner *scan, bool keyed, struct error *err)
{
	size_t self = scan->document->places.len;
	struct json_place *place = VEC_PUSH(&scan->document->places);

	place->line = scan->line;
	if (keyed && scan_key(scan, err) < 0)
		return -1;
	place->start = (size_t)(scan->at - scan->start);
	if (scan_by_kind(scan, err) < 0)
		return -1;
	/* The values inside it may have moved the vector. */
	scan->document->places.items[self].end = (size_t)(scan->at - scan->start);
	return 0;
}

static int by_key_then_line(const void *left, const void *right)
{
	const struct json_place *a = left;
	const struct json_place *b = right;
	int order = strcmp(a->value->string, b->value->string);

	return order ? order : (a->line > b->line) - (a->line < b->line);
}

static int check_repeats(struct json_place *members, size_t count, struct error *err)
{
	qsort(members, count, sizeof(*members), by_key_then_line);
	for (size_t i = 1; i < count; i++) {
		if (!str_eq(members[i].value->string, members[i - 1].value->string))
			continue;
		auto_free char *shown = text_printable(members[i].value->string);
		return err_set(err, "line %u: '%s' is repeated: it is already set on line %u",
			       members[i].line, shown, members[i - 1].line);
	}
	return 0;
}

/* The tree has its values in the order in which the scanner met them. */
/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static int place_values(const cJSON *value, bool takes_repeats, struct json_place **next,
			struct error *err)
{
	size_t count = (size_t)cJSON_GetArraySize(value);
	auto_free struct json_place *members =
		count && cJSON_IsObject(value) ? mem_resize(NULL, count, sizeof(*members)) : NULL;
	size_t seen = 0;

	(*next)++->value = value;
	for (const cJSON *child = value->child; child; child = child->next) {
		if (members)
			members[seen++] =
				(struct json_place){ .value = child, .line = (*next)->line };
		if (place_values(child, takes_repeats, next, err) < 0)
			return -1;
	}
	return members && !takes_repeats ? check_repeats(members, seen, err) : 0;
}

static int parse(struct buf *text, bool relaxed, struct json_document *document, struct error *err)
{
	struct scanner scan = {
		.at = buf_str(text), .line = 1, .relaxed = relaxed, .document = document
	};

	scan.start = scan.at;
	scan.end = scan.at + text->len;
	if (skip_space(&scan, err) < 0)
		return -1;
	if (relaxed && scan.at == scan.end)
		return 0;
	if (scan_value(&scan, false, err) < 0 || skip_space(&scan, err) < 0)
		return -1;
	if (scan.at != scan.end)
		return expected(&scan, "nothing more", err);
	document->root = cJSON_Parse(text->data);
	if (!document->root)
		return fail(&scan, "there is not enough memory for this text", err);
	struct json_place *next = document->places.items;
	return place_values(document->root, document->takes_repeats, &next, err);
}

int json_parse(const char *text, size_t len, cJSON **out, struct error *err)
{
	AUTO(json_document) document = { 0 };
	auto_buf copy = { 0 };

	if (len)
		buf_add(&copy, text, len);
	if (parse(&copy, false, &document, err) < 0)
		return -1;
	*out = STEAL(document.root);
	return 0;
}

int json_parse_relaxed(const char *bytes, size_t len, struct json_document *document,
		       struct error *err)
{
	auto_buf text = { 0 };

	if (encoding_to_utf8(bytes, len, &text, err) < 0)
		return -1;
	return parse(&text, true, document, err);
}

const struct json_place *json_place_of(const struct json_document *document, const cJSON *value)
{
	VEC_EACH(place, &document->places)
		if (place->value == value)
			return place;
	return NULL;
}

unsigned json_line(const struct json_document *document, const cJSON *value)
{
	const struct json_place *place = json_place_of(document, value);

	return place ? place->line : 0;
}

void json_document_free(struct json_document *document)
{
	cJSON_Delete(document->root);
	free(document->places.items);
	*document = (struct json_document){ 0 };
}
