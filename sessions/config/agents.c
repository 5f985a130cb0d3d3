/* The value of `agents`, which is kept as JSON once each preset in it has proved sound. */
#include "base/str.h"
#include "base/text.h"
#include "sessions/config/keys.h"
#include "sessions/presets/preset.h"

static void release_agents(void *field)
{
	json_free_at(field);
}

static int read_agents(const struct config_file *file, const char *key, const cJSON *value,
		       void *field, struct error *err)
{
	if (!cJSON_IsObject(value)) {
		error_set(err, ERROR_FAILURE,
			  "must be an object with an agent for each key, not %s", json_kind(value));
		return config_fault(file, key, value, err);
	}
	for (const cJSON *entry = value->child; entry; entry = entry->next) {
		auto_free char *shown = text_printable(entry->string);
		auto_free char *name = str_format("%s.%s", key, shown);
		AUTO(agent_preset) preset = { 0 };
		const cJSON *culprit = NULL;

		if (agent_preset_read(entry->string, entry, &preset, &culprit, err) < 0)
			return config_fault(file, name, culprit, err);
	}
	release_agents(field);
	*(cJSON **)field = cJSON_Duplicate(value, true);
	return 0;
}

static cJSON *show_agents(const void *field)
{
	const cJSON *agents = *(cJSON *const *)field;

	return agents ? cJSON_Duplicate(agents, true) : json_object();
}

const struct config_type config_type_agents = {
	.read = read_agents, .release = release_agents, .show = show_agents, .form = FORM_OBJECT
};
