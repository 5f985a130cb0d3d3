#include "sessions/agents/home_settings.h"

#include <string.h>

#include "base/fs.h"
#include "base/json_parse.h"
#include "base/secrets.h"
#include "base/str.h"

static bool is_secret(const cJSON *field, bool in_table)
{
	if (!cJSON_IsString(field))
		return in_table;
	return (in_table || home_secret_name(field->string)) &&
	       !home_secret_is_reference(field->valuestring);
}

static void drop(cJSON *parent, cJSON *member, const char *path, struct strv *dropped)
{
	strv_add(dropped, path);
	cJSON_Delete(cJSON_DetachItemViaPointer(parent, member));
}

static void drop_fields(cJSON *value, const char *path, bool is_table, struct strv *dropped)
{
	for (cJSON *member = value->child, *next; member; member = next) {
		const char *name = member->string;
		auto_free char *own = name ? str_format("%s.%s", path, name) : str_dup(path);

		next = member->next;
		if (name ? is_secret(member, is_table) : is_table)
			drop(value, member, own, dropped);
		else
			drop_fields(member, own, name && home_secret_table(name), dropped);
	}
}

static bool holds_secret(const cJSON *value)
{
	auto_free char *text = json_print(value);

	return home_secret_in_text(text);
}

static void drop_secrets(cJSON *value, const char *path, struct strv *dropped)
{
	drop_fields(value, path, false, dropped);
	for (cJSON *entry = value->child, *next; entry; entry = next) {
		auto_free char *own = str_format("%s.%s", path, str_or(entry->string, "[]"));

		next = entry->next;
		if (holds_secret(entry))
			drop(value, entry, own, dropped);
	}
}

static void keep_key(const cJSON *from, const char *key, cJSON *into, struct strv *dropped)
{
	auto_strv parts = { 0 };

	strv_split(&parts, key, '.');
	VEC_EACH(part, &parts)
		from = json_get(from, *part);
	if (!from || !parts.len)
		return;
	auto_json cJSON *kept = cJSON_Duplicate(from, true);
	drop_secrets(kept, key, dropped);
	for (size_t i = parts.len; i-- > 0;) {
		cJSON *outer = json_object();

		json_add(outer, parts.items[i], kept);
		kept = outer;
	}
	home_fill_json(into, kept);
}

cJSON *home_filter_json(const cJSON *settings, const struct strv *keys, struct strv *dropped)
{
	cJSON *kept = json_object();

	VEC_EACH(key, keys)
		keep_key(settings, *key, kept, dropped);
	return kept;
}

void home_fill_json(cJSON *into, const cJSON *from)
{
	if (!cJSON_IsObject(into) || !cJSON_IsObject(from))
		return;
	for (const cJSON *member = from->child; member; member = member->next) {
		cJSON *there = cJSON_GetObjectItemCaseSensitive(into, member->string);

		if (there)
			home_fill_json(there, member);
		else
			json_add(into, member->string, cJSON_Duplicate(member, true));
	}
}

/* Splits TOML into statements, and copies those that are kept. It never interprets a value. */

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

enum {
	MAX_SETTINGS_BYTES = 32 * 1024 * 1024 /* some agents keep their history in the same file */
};

/* As the agents spell them. A list of what to leave out would miss the next kind of hook. */
static const char *const kept_keys[] = {
	"model",
	"small_model",
	"weak-model",
	"editor-model",
	"model_reasoning_effort",
	"effortLevel",
	"reasoning-effort",
	"mcpServers",
	"mcp_servers",
	"mcp",
	"instructions",
	"context.fileName",
	"outputStyle",
	"developer_instructions",
	"theme",
	"ui.theme",
	NULL,
};

static bool is_json(const char *path)
{
	return str_ends(path, ".json") || str_ends(path, ".jsonc");
}

bool home_is_settings(const char *path)
{
	return is_json(path) || str_ends(path, ".toml") || str_ends(path, ".yml") ||
	       str_ends(path, ".yaml");
}

static int filter_json(const struct buf *text, const struct strv *keys, struct buf *out,
		       struct strv *dropped, struct error *err)
{
	AUTO(json_document) document = { 0 };

	if (json_parse_relaxed(text->data, text->len, &document, err) < 0)
		return -1;
	auto_json cJSON *kept = home_filter_json(document.root, keys, dropped);
	auto_free char *line = json_print(kept);
	buf_format(out, "%s\n", line);
	return 0;
}

/* Only a key of the top level with its value on the same line. */
static void filter_yaml(char *text, const struct strv *keys, struct buf *out)
{
	for (char *line; (line = str_next(&text, '\n'));) {
		const char *key = str_next(&line, ':');
		const char *value = line ? str_trim(line) : "";

		if (key && strv_has(keys, key) && !strchr("{[|>&*#", *value))
			buf_format(out, "%s: %s\n", key, value);
	}
}

int home_settings_read(const char *path, struct buf *out, struct strv *dropped, struct error *err)
{
	auto_strv keys = { 0 };
	auto_buf text = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, MAX_SETTINGS_BYTES, &text, err) < 0)
		return -1;
	if (!text.len)
		return 0;
	strv_add_all(&keys, kept_keys);
	if (is_json(path))
		return filter_json(&text, &keys, out, dropped, err);
	if (str_ends(path, ".toml"))
		return home_filter_toml(text.data, &keys, out, dropped, err);
	filter_yaml(text.data, &keys, out);
	return 0;
}
