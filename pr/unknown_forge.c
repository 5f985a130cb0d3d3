#include "pr/unknown_forge.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/text.h"
#include "pr/server.h"

enum { PROBE_TIMEOUT_MS = 3 * 1000 };

static bool has_scheme(const char *url, const char *scheme)
{
	return strncasecmp(url, scheme, strlen(scheme)) == 0;
}

/* The usual address, with the remote's own scheme. */
static char *api_for(const struct forge_driver *driver, const char *host, const char *url)
{
	auto_free char *usual = driver->usual_api(host);

	return has_scheme(url, "http://") ? str_format("http://%s", str_after(usual, "https://"))
					  : STEAL(usual);
}

/* A server that wants a login refuses in JSON, where another kind has no such page. */
static bool answers_as(const struct forge_driver *driver, const char *host, const char *url)
{
	auto_free char *api = api_for(driver, host, url);
	auto_free char *probe = str_format("%s%s", api, driver->probe_path);
	const struct http_request request = { .url = probe,
					      .headers = driver->headers,
					      .timeout_ms = PROBE_TIMEOUT_MS };
	AUTO(http_client) client = { 0 };
	AUTO(http_reply) reply = { 0 };
	auto_json cJSON *json = NULL;

	return http_send(&client, &request, &reply, NULL) == 0 &&
	       (reply.status == STATUS_OK || reply.status == STATUS_UNAUTHORIZED ||
		reply.status == STATUS_FORBIDDEN) &&
	       json_parse(buf_str(&reply.body), reply.body.len, &json, NULL) == 0;
}

/* By the server's answer, or else by its name. NULL if neither tells. */
static const struct forge_driver *recognise(const char *host, const char *url, bool probe)
{
	bool is_web = has_scheme(url, "http://") || has_scheme(url, "https://");
	const struct forge_driver *driver = NULL;

	for (enum forge_type type = 0; probe && is_web && (driver = forge_driver(type)); type++)
		if (answers_as(driver, host, url))
			return driver;
	for (enum forge_type type = 0; (driver = forge_driver(type)); type++)
		if (strstr(host, driver->name))
			return driver;
	return NULL;
}

static void add_entry(cJSON *forges, const char *host, const char *type, const char *api,
		      const char *token_env)
{
	cJSON *entry = json_add_object(forges, host);

	json_add_string(entry, "type", type);
	if (api)
		json_add_string(entry, "api", api);
	if (token_env)
		json_add_string(entry, "tokenEnv", token_env);
}

char *unknown_forge_advice(const struct forge_settings *settings, const char *host, const char *url,
			   bool probe)
{
	const struct forge_driver *known = recognise(host, url, probe);
	const struct forge_driver *driver = known ? known : &gitea_driver;
	auto_free char *api = has_scheme(url, "http://") ? api_for(driver, host, url) : NULL;
	auto_json cJSON *forges = json_object();
	auto_buf advice = { 0 };

	/* `config set` replaces the whole value, so the line repeats the forges that are there. */
	VEC_EACH(setting, settings)
		add_entry(forges, setting->host, forge_type_name(setting->type), setting->api,
			  setting->token_env);
	add_entry(forges, host, driver->name, api, driver->token_variable);
	auto_free char *value = json_print(forges);
	auto_free char *word = text_shell_word(value);
	buf_format(&advice, "%s is not a known forge. To add it", host);
	if (!known)
		buf_add_str(&advice,
			    ", if it is a Gitea or Forgejo and not \"github\" or \"gitlab\"");
	if (driver->token_variable)
		buf_format(&advice, ", and send it the token in %s", driver->token_variable);
	buf_format(&advice, ": sessions config set forges %s", word);
	return buf_steal(&advice);
}
