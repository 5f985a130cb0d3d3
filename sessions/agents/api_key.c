#include "sessions/agents/api_key.h"

#include <string.h>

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

static const char *first_set(const struct strv *variables)
{
	VEC_EACH(name, variables)
		if (str_or(getenv(*name), NULL))
			return *name;
	return NULL;
}

const char *agent_key_variable(const struct agent_preset *preset)
{
	return first_set(&preset->api.key_from);
}

/* NULL unless the host has chosen one of api.kinds. */
static const char *header_of_kind(const struct agent_api *api)
{
	const char *kind = api->kind_from ? getenv(api->kind_from) : NULL;
	auto_free char *prefix = str_format("%s=", str_or(kind, ""));

	VEC_EACH(entry, &api->kinds)
		if (strncasecmp(*entry, prefix, strlen(prefix)) == 0)
			return *entry + strlen(prefix);
	return NULL;
}

const char *agent_key_header(const struct agent_preset *preset)
{
	return str_or(header_of_kind(&preset->api), preset->api.header);
}

int agent_key_upstream(const struct agent_preset *preset, char **url, struct error *err)
{
	const struct agent_api *api = &preset->api;
	const char *variable = first_set(&api->url_from);

	if (!variable && api->url_from.len && header_of_kind(api))
		return err_set(err, "%s says that the key is not for %s: set %s too",
			       api->kind_from, api->url, api->url_from.items[0]);
	*url = url_base(variable ? getenv(variable) : api->url);
	if (!*url)
		return err_set(err,
			       "%s must be an https or http URL without a user name or a query",
			       str_or(variable, "api.url"));
	return 0;
}

void agent_key_env(const struct agent_preset *preset, struct strv *env)
{
	if (!agent_key_variable(preset))
		return;
	VEC_EACH(name, &preset->api.pass)
		if (getenv(*name))
			strv_set_env(env, *name, getenv(*name));
	VEC_EACH(name, &preset->api.key_from)
		strv_set_env(env, *name, NULL);
	strv_set_env(env, preset->api.key_env, AGENT_KEY_STAND_IN);
	if (preset->api.url_env)
		strv_set_env(env, preset->api.url_env, AGENT_API_URL);
}
