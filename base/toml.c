#include "base/toml.h"

#include <string.h>

#include "base/buf.h"
#include "base/encoding.h"
#include "base/json.h"
#include "base/str.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

void toml_statements_free(struct toml_statements *list)
{
	VEC_EACH(statement, list) {
		free(statement->text);
		strv_free(&statement->path);
	}
	free(list->items);
}

/* What follows the string that starts at `at`, or NULL if it has no end. */
static const char *skip_string(const char *at)
{
	const char quotes[] = { *at, *at, *at, '\0' };
	size_t width = str_starts(at, quotes) ? 3 : 1;

	for (at += width; *at && (width > 1 || *at != '\n'); at++) {
		if (strncmp(at, quotes, width) == 0)
			return at + (width > 1 ? strspn(at, quotes) : 1);
		if (*quotes == '"' && *at == '\\' && at[1])
			at++;
	}
	return NULL;
}

/* Up to the first line end that is in no string or bracket. Returns what follows, or NULL. */
static const char *take_statement(const char *at, struct buf *text)
{
	int64_t depth = 0;

	while (*at && (*at != '\n' || depth)) {
		const char *end = *at == '"' || *at == '\'' ? skip_string(at) : at + 1;

		if (!end)
			return NULL;
		depth += (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
		if (*at == '#')
			end = at + strcspn(at, "\n");
		else
			buf_add(text, at, (size_t)(end - at));
		at = end;
	}
	return depth ? NULL : at + (*at == '\n');
}

/* Returns what follows the dotted key, or NULL. */
static const char *take_key(const char *at, struct strv *path)
{
	for (;; at++) {
		at += strspn(at, " \t");
		size_t quoted = *at == '"' || *at == '\'';
		const char *end = quoted ? skip_string(at) : at + strspn(at, BARE_KEY);

		if (!end || end == at || path->len == JSON_MAX_DEPTH)
			return NULL;
		strv_add_owned(path, str_ndup(at + quoted, (size_t)(end - at) - 2 * quoted));
		at = end + strspn(end, " \t");
		if (*at != '.')
			return at;
	}
}

static bool add_statement(const char *text, struct strv *table, struct toml_statements *list)
{
	struct toml_statement *statement = VEC_PUSH(list);
	bool is_header = *text == '[';

	statement->text = str_dup(text);
	if (is_header)
		strv_free(table);
	strv_add_all(&statement->path, strv_argv(table));
	const char *rest = take_key(statement->text + strspn(text, "["), &statement->path);
	if (!rest || *rest != (is_header ? ']' : '='))
		return false;
	if (is_header)
		strv_add_all(table, strv_argv(&statement->path));
	else
		statement->value = rest + 1;
	return true;
}

bool toml_split(const char *text, struct toml_statements *list)
{
	const char *at = str_or(str_after(text, UTF8_MARK), text);
	auto_strv table = { 0 };

	while (*at) {
		auto_buf raw = { 0 };

		at = take_statement(at, &raw);
		const char *line = str_trim(buf_str(&raw));
		if (!at || (*line && !add_statement(line, &table, list)))
			return false;
	}
	return true;
}

char *toml_string(const struct toml_statement *statement)
{
	const char *value = str_or(statement->value, "");

	value += strspn(value, " \t");
	size_t len = *value == '"' || *value == '\'' ? strcspn(value + 1, "\"'\\\n") : 0;
	return len && value[len + 1] == *value ? str_ndup(value + 1, len) : NULL;
}
