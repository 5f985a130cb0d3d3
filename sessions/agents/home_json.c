#include "sessions/agents/home_filter.h"

#include "base/str.h"
#include "sessions/agents/home_secret.h"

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
