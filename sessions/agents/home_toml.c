/* Splits TOML into statements, and copies those that are kept. It never interprets a value. */
#include "sessions/agents/home_filter.h"

#include <string.h>

#include "base/str.h"
#include "sessions/agents/home_secret.h"

#define BARE_KEY "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-"

struct statement {
	char *text;        /* without comments */
	const char *value; /* in the text; NULL for a table's header */
	struct strv path;  /* with the names of its table */
};

struct statements {
	struct statement *items;
	size_t len, cap;
};

static void statements_free(struct statements *list)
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

static bool add_statement(const char *text, struct strv *table, struct statements *list)
{
	struct statement *statement = VEC_PUSH(list);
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

static bool split(const char *at, struct statements *list)
{
	auto_strv table = { 0 };

	while (*at) {
		auto_buf raw = { 0 };

		at = take_statement(at, &raw);
		const char *text = str_trim(buf_str(&raw));
		if (!at || (*text && !add_statement(text, &table, list)))
			return false;
	}
	return true;
}

static bool is_below(const struct statement *statement, const struct strv *keys)
{
	auto_free char *path = strv_join(&statement->path, ".");

	VEC_EACH(key, keys) {
		const char *rest = str_after(path, *key);

		if (rest && (!*rest || *rest == '.'))
			return true;
	}
	return false;
}

static bool is_secret_field(const struct statement *statement)
{
	const struct strv *path = &statement->path;

	VEC_EACH(name, path)
		if (home_secret_table(*name))
			return true;
	return statement->value && home_secret_name(path->items[path->len - 1]);
}

/* An inline table could hide any field, so it counts as a secret. */
static bool spoils_entry(const struct statement *statement)
{
	const char *value = statement->value;

	if (!value || is_secret_field(statement))
		return false;
	return home_secret_in_text(value) ||
	       (value[strspn(value, " \t\r\n[")] == '{' && strchr(value, '='));
}

static char *entry_of(const struct statement *statement)
{
	char *const *names = statement->path.items;

	return names[1] ? str_format("%s.%s", names[0], names[1]) : str_dup(names[0]);
}

int home_filter_toml(const char *text, const struct strv *keys, struct buf *out,
		     struct strv *dropped, struct error *err)
{
	AUTO(statements) list = { 0 };
	auto_strv spoilt = { 0 };
	const struct statement *header = NULL; /* that is not written yet */

	if (!split(str_or(str_after(text, "\xef\xbb\xbf"), text), &list))
		return err_set(err, "it is not valid TOML");
	VEC_EACH(statement, &list)
		if (is_below(statement, keys) && spoils_entry(statement))
			strv_add_owned(&spoilt, entry_of(statement));
	strv_sort(&spoilt);
	strv_add_all(dropped, strv_argv(&spoilt));
	VEC_EACH(statement, &list) {
		if (!statement->value)
			header = statement;
		if (!statement->value || !is_below(statement, keys) || is_below(statement, &spoilt))
			continue;
		if (is_secret_field(statement)) {
			strv_add_owned(dropped, strv_join(&statement->path, "."));
			continue;
		}
		if (header)
			buf_format(out, "\n%s\n", STEAL(header)->text);
		buf_format(out, "%s\n", statement->text);
	}
	return 0;
}
