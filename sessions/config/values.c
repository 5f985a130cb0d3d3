#include "sessions/config/values.h"

#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "sessions/config/keys.h"

static const struct config_key *key_named(const char *name)
{
	const struct config_key *key = config_keys;

	while (key->name && !str_eq(key->name, name))
		key++;
	return key->name ? key : NULL;
}

static int unknown(const char *name, bool may_be_group, struct error *err)
{
	auto_strv known = { 0 };

	config_key_names(may_be_group, &known);
	const char *nearest = text_nearest(name, strv_argv(&known));
	error_set(err, ERROR_USAGE, "unknown key '%s'", name);
	return nearest ? err_hint(err, "Did you mean '%s'?", nearest)
		       : err_hint(err, "To see them all: sessions config get");
}

int config_select(const char *name, struct strv *keys, struct error *err)
{
	for (const struct config_key *key = config_keys; key->name; key++) {
		const char *rest = name ? str_after(key->name, name) : "";

		if (rest && (!*rest || *rest == '.'))
			strv_add(keys, key->name);
	}
	return keys->len ? 0 : unknown(name, true, err);
}

cJSON *config_value(const struct config *config, const char *key)
{
	const struct config_key *entry = key_named(key);

	return entry->type->show((const char *)config + entry->offset);
}

void config_value_places(const struct config *config, const char *key, struct strv *places)
{
	enum config_form form = key_named(key)->type->form;
	bool adds_up = form == FORM_LIST || form == FORM_OBJECT;

	VEC_EACH(source, &config->sources)
		if (adds_up ? str_eq(source->key, key) : source == config_source(config, key))
			strv_format(places, "%s: line %u", source->file, source->line);
}

int config_value_check(const char *key, const cJSON *value, struct error *err)
{
	static const struct config_file nowhere = { .path = "" };
	const struct config_key *entry = key_named(key);
	auto_free char *prefix = str_format("%s: ", key);
	AUTO(config) scratch = { 0 };
	auto_error fault = { 0 };

	if (entry->type->read(&nowhere, key, value, (char *)&scratch + entry->offset, &fault) == 0)
		return 0;
	const char *cause = str_or(str_after(fault.message, "line 0: "), fault.message);
	return err_usage(err, "%s", str_or(str_after(cause, prefix), cause));
}

/* NULL unless the word is JSON of the kind that the key takes. A glob may start with [ too. */
static cJSON *as_json(enum config_form form, const char *word)
{
	auto_json cJSON *value = NULL;

	if (json_parse(word, strlen(word), &value, NULL) < 0)
		return NULL;
	bool fits = form == FORM_TEXT ? cJSON_IsNull(value) || cJSON_IsString(value)
				      : form != FORM_LIST || cJSON_IsArray(value);
	return fits ? STEAL(value) : NULL;
}

static cJSON *value_of(enum config_form form, const char *const *words)
{
	cJSON *value = words[1] ? NULL : as_json(form, *words);

	if (value || form != FORM_LIST)
		return value ? value : cJSON_CreateString(*words);
	value = json_array();
	for (; *words; words++)
		json_add(value, NULL, cJSON_CreateString(*words));
	return value;
}

int config_value_from_words(const char *key, const char *const *words, cJSON **value,
			    struct error *err)
{
	const struct config_key *entry = key_named(key);

	if (!entry)
		return unknown(key, false, err);
	if (!*words)
		return err_usage(err, "the value for '%s' is missing", key);
	if (words[1] && entry->type->form != FORM_LIST)
		return err_usage(err, "'%s' takes one value", key);
	*value = value_of(entry->type->form, words);
	return config_value_check(key, *value, err) < 0 ? err_wrap(err, "%s", key) : 0;
}
