#include "sessions/agents/api_key.h"

#include "base/str.h"
#include "base/url.h"
#include "sessions/config/config.h"
#include "sessions/presets/record.h"

int agent_preset_of(const struct session *session, struct agent_preset *preset, struct error *err)
{
	AUTO(agent_record) record = { 0 };
	AUTO(config) config = { 0 };

	if (agent_record_load(session->space.dir, &record, err) < 0)
		return -1;
	if (!record.agent)
		return 0;
	if (config_load(&config, err) < 0)
		return -1;
	/* A preset that the user has deleted must not keep a shell out of the session. */
	if (agent_preset_find(config.agents, record.agent, preset, NULL) < 0)
		agent_preset_free(preset);
	return 0;
}

const char *agent_key_variable(const struct agent_preset *preset)
{
	VEC_EACH(name, &preset->api.key_from)
		if (str_or(getenv(*name), NULL))
			return *name;
	return NULL;
}

int agent_key_upstream(const struct agent_preset *preset, char **url, struct error *err)
{
	const struct agent_api *api = &preset->api;
	const char *text = str_or(api->url_from ? getenv(api->url_from) : NULL, api->url);

	*url = url_base(text);
	if (!*url)
		return err_set(err,
			       "%s must be an https or http URL without a user name or a query",
			       str_or(api->url_from, "api.url"));
	return 0;
}

void agent_key_env(const struct agent_preset *preset, struct strv *env)
{
	if (!agent_key_variable(preset))
		return;
	VEC_EACH(name, &preset->api.key_from)
		strv_set_env(env, *name, NULL);
	strv_set_env(env, preset->api.key_env, AGENT_KEY_STAND_IN);
	if (preset->api.url_env)
		strv_set_env(env, preset->api.url_env, AGENT_API_URL);
}
