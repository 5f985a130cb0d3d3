#include "sessions/agents/home_settings.h"

#include <ctype.h>
#include <string.h>

#include "base/fs.h"
#include "base/json_parse.h"
#include "base/secrets.h"
#include "base/str.h"
#include "base/toml.h"

static bool is_secret(const cJSON *field, bool in_table)
{
	if (!cJSON_IsString(field))
		return in_table;
	/* In a permission rule, such as "*.key": "deny", the name is a pattern. */
	if (str_in(field->valuestring, ARGV("allow", "ask", "deny")))
		return false;
	return (in_table || secret_is_name(field->string)) &&
	       !secret_is_reference(field->valuestring);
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
			drop_fields(member, own, name && secret_is_table(name), dropped);
	}
}

static bool holds_secret(const cJSON *value)
{
	auto_free char *text = json_print(value);

	return secret_in_text(text);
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

static bool is_below(const struct toml_statement *statement, const struct strv *keys)
{
	auto_free char *path = strv_join(&statement->path, ".");

	VEC_EACH(key, keys) {
		const char *rest = str_after(path, *key);

		if (rest && (!*rest || *rest == '.'))
			return true;
	}
	return false;
}

static bool is_secret_field(const struct toml_statement *statement)
{
	const struct strv *path = &statement->path;

	VEC_EACH(name, path)
		if (secret_is_table(*name))
			return true;
	return statement->value && secret_is_name(path->items[path->len - 1]);
}

/* An inline table could hide any field, so it counts as a secret. */
static bool spoils_entry(const struct toml_statement *statement)
{
	const char *value = statement->value;

	if (!value || is_secret_field(statement))
		return false;
	return secret_in_text(value) ||
	       (value[strspn(value, " \t\r\n[")] == '{' && strchr(value, '='));
}

static char *entry_of(const struct toml_statement *statement)
{
	char *const *names = statement->path.items;

	return names[1] ? str_format("%s.%s", names[0], names[1]) : str_dup(names[0]);
}

int home_filter_toml(const char *text, const struct strv *keys, struct buf *out,
		     struct strv *dropped, struct error *err)
{
	AUTO(toml_statements) list = { 0 };
	auto_strv spoilt = { 0 };
	const struct toml_statement *header = NULL; /* that is not written yet */

	if (!toml_split(text, &list))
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
	"permissions.allow",
	"permissions.ask",
	"permissions.deny",
	"permissions.defaultMode",
	"permission",
	"approval_policy",
	"tools.allowed",
	"tools.core",
	"tools.exclude",
	"allowedUrls",
	"deniedUrls",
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

static bool has_key_below(const struct strv *keys, const char *path)
{
	VEC_EACH(key, keys)
		if (*str_or(str_after(*key, path), "") == '.')
			return true;
	return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): no deeper than the keys */
static void name_unused_json(const cJSON *object, const char *prefix, const struct strv *keys,
			     struct strv *unused)
{
	for (const cJSON *member = cJSON_IsObject(object) ? object->child : NULL; member;
	     member = member->next) {
		auto_free char *path = str_format("%s%s", prefix, member->string);
		auto_free char *below = str_format("%s.", path);

		if (cJSON_IsObject(member) && has_key_below(keys, path))
			name_unused_json(member, below, keys, unused);
		else if (!strv_has(keys, path) && !str_eq(path, "$schema"))
			strv_add(unused, path);
	}
}

/* The rest of that file is Claude Code's own bookkeeping. */
static void name_unused_claude_state(const cJSON *state, struct strv *unused)
{
	const cJSON *projects = json_get_object(state, "projects");

	for (const cJSON *each = projects ? projects->child : NULL; each; each = each->next)
		if (cJSON_GetArraySize(json_get(each, "mcpServers")))
			strv_add_unique(unused, "the mcpServers of single projects");
}

static void name_unused_toml(const char *text, const struct strv *keys, struct strv *unused)
{
	AUTO(toml_statements) list = { 0 };

	if (!toml_split(text, &list))
		return;
	VEC_EACH(statement, &list)
		if (statement->value && !is_below(statement, keys))
			strv_add_unique(unused, statement->path.items[0]);
}

static int filter_json(const char *path, const struct buf *text, const struct strv *keys,
		       struct buf *out, struct strv *dropped, struct strv *unused,
		       struct error *err)
{
	AUTO(json_document) document = { 0 };

	if (json_parse_relaxed(text->data, text->len, &document, err) < 0)
		return -1;
	if (str_ends(path, "/.claude.json"))
		name_unused_claude_state(document.root, unused);
	else
		name_unused_json(document.root, "", keys, unused);
	auto_json cJSON *kept = home_filter_json(document.root, keys, dropped);
	auto_free char *line = json_print(kept);
	buf_format(out, "%s\n", line);
	return 0;
}

/* Only a key of the top level with its value on the same line. */
static void filter_yaml(char *text, const struct strv *keys, struct buf *out, struct strv *unused)
{
	for (char *line; (line = str_next(&text, '\n'));) {
		const char *key = str_next(&line, ':');
		const char *value = line ? str_trim(line) : "";

		if (key && strv_has(keys, key) && !strchr("{[|>&*#", *value))
			buf_format(out, "%s: %s\n", key, value);
		else if (key && line && isalpha((unsigned char)*key))
			strv_add(unused, key);
	}
}

int home_settings_read(const char *path, struct buf *out, struct strv *dropped, struct strv *unused,
		       struct error *err)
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
		return filter_json(path, &text, &keys, out, dropped, unused, err);
	if (str_ends(path, ".toml")) {
		name_unused_toml(text.data, &keys, unused);
		return home_filter_toml(text.data, &keys, out, dropped, err);
	}
	filter_yaml(text.data, &keys, out, unused);
	return 0;
}
