#include "sessions/presets/preset.h"

#include <ctype.h>
#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "sessions/presets/preset_builtin.h"
#include "sessions/presets/preset_fields.h"

enum {
	AGENT_NAME_MAX = 64
};

static int read_field(const char *name, const cJSON *value, struct agent_preset *preset,
		      struct error *err)
{
	auto_free char *shown = text_printable(name);
	auto_strv known = { 0 };

	for (const struct preset_field *field = preset_fields; field->name; field++) {
		strv_add(&known, field->name);
		if (!str_eq(field->name, name))
			continue;
		if (field->type->read(value, field->check, (char *)preset + field->offset, err) < 0)
			return err_wrap(err, "%s", name);
		return 0;
	}
	const char *nearest = text_nearest(name, strv_argv(&known));
	auto_free char *all = strv_join(&known, ", ");
	error_set(err, ERROR_FAILURE, "unknown key '%s'", shown);
	return nearest ? err_hint(err, "Did you mean '%s'?", nearest)
		       : err_hint(err, "The known keys are: %s", all);
}

/* NOLINTNEXTLINE(misc-no-recursion): groups hold no groups */
static int read_group(const char *group, const cJSON *object, struct agent_preset *preset,
		      const cJSON **culprit, struct error *err)
{
	if (!cJSON_IsObject(object))
		return err_set(err, "must be an object in braces, not %s", json_kind(object));
	for (const cJSON *value = object->child; value; value = value->next) {
		auto_free char *name =
			str_format("%s%s%s", group, *group ? "." : "", value->string);

		*culprit = value;
		if ((str_in(name, ARGV("api", "confined", "login", "state"))
			     ? read_group(name, value, preset, culprit, err)
			     : read_field(name, value, preset, err)) < 0)
			return -1;
	}
	return 0;
}

static const struct builtin_preset *find_builtin(const char *name)
{
	for (const struct builtin_preset *builtin = builtin_presets; builtin->name; builtin++)
		if (str_eq(builtin->name, name))
			return builtin;
	return NULL;
}

static int read_builtin(struct agent_preset *preset, struct error *err)
{
	const struct builtin_preset *builtin = find_builtin(preset->name);
	auto_json cJSON *json = NULL;
	const cJSON *culprit = NULL;

	if (builtin && (json_parse(builtin->json, strlen(builtin->json), &json, err) < 0 ||
			read_group("", json, preset, &culprit, err) < 0))
		return err_wrap(err, "the built-in preset '%s'", preset->name);
	return 0;
}

/* It names a folder in the store. */
static int check_name(const char *name, struct error *err)
{
	bool plain = isalnum((unsigned char)*name) && strlen(name) <= AGENT_NAME_MAX;

	for (const char *at = name; *at; at++)
		plain = plain && (isalnum((unsigned char)*at) || strchr("_-", *at));
	if (plain)
		return 0;
	return err_set(err, "an agent's name has up to %d ASCII letters, digits, '_' and '-'",
		       AGENT_NAME_MAX);
}

static int check_whole(const struct agent_preset *preset, struct error *err)
{
	const struct agent_api *api = &preset->api;

	if (!preset->command.len || !*preset->command.items[0])
		return err_set(err, "needs a command, such as \"command\": [\"my-agent\"]");
	if ((preset->prompt.len && !agent_mentions(&preset->prompt, "${prompt}")) ||
	    (preset->headless_prompt.len && !agent_mentions(&preset->headless_prompt, "${prompt}")))
		return err_set(err, "the arguments for a prompt must hold ${prompt}");
	if (api->key_from.len && (!api->header || !api->url || !api->key_env))
		return err_set(err, "api.keyFrom needs api.keyEnv, api.header and api.url");
	if ((preset->state_copy.len || preset->login_files.len) && !preset->state_dir)
		return err_set(err, "state.copy and login.files need state.dir");
	return 0;
}

int agent_preset_read(const char *name, const cJSON *json, struct agent_preset *preset,
		      const cJSON **culprit, struct error *err)
{
	*culprit = json;
	preset->name = str_dup(name);
	if (check_name(name, err) < 0 || read_builtin(preset, err) < 0 ||
	    (json && read_group("", json, preset, culprit, err) < 0))
		return -1;
	*culprit = json;
	return check_whole(preset, err);
}

void agent_preset_names(const cJSON *own, struct strv *names)
{
	for (const struct builtin_preset *builtin = builtin_presets; builtin->name; builtin++)
		strv_add(names, builtin->name);
	for (const cJSON *entry = own ? own->child : NULL; entry; entry = entry->next)
		strv_add(names, entry->string);
	strv_sort(names);
}

int agent_preset_find(const cJSON *own, const char *name, struct agent_preset *preset,
		      struct error *err)
{
	const cJSON *culprit = NULL;
	auto_strv names = { 0 };

	if (find_builtin(name) || json_get(own, name))
		return agent_preset_read(name, json_get(own, name), preset, &culprit, err);
	agent_preset_names(own, &names);
	auto_free char *shown = text_printable(name);
	auto_free char *list = strv_join(&names, ", ");
	error_set(err, ERROR_USAGE, "there is no agent called '%s'", shown);
	const char *nearest = text_nearest(name, strv_argv(&names));
	if (nearest)
		error_append(err, "Did you mean '%s'?", nearest);
	return err_hint(err, "Choose one of %s, or describe it in the setting `agents`.", list);
}

void agent_preset_free(struct agent_preset *preset)
{
	for (const struct preset_field *field = preset_fields; field->name; field++)
		field->type->release((char *)preset + field->offset);
	free(preset->name);
	*preset = (struct agent_preset){ 0 };
}
