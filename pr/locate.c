#include "pr/locate.h"

#include "base/str.h"
#include "base/url.h"
#include "pr/remote_url.h"

/* How well a key of `forges` fits a remote, from worst to best. */
enum fit {
	FIT_NONE,
	FIT_OTHER_PORT,
	FIT_NO_PORT,
	FIT_EXACT,
};

/* The port of an ssh remote says nothing about the port of the forge's web side. */
static enum fit fit_of(const struct forge_setting *setting, const struct remote_url *url)
{
	auto_free char *host = NULL;
	int port = 0;

	if (!url_split_host(setting->host, &host, &port) || !str_eq(host, url->host))
		return FIT_NONE;
	if (port == url->port)
		return FIT_EXACT;
	if (url->transport == REMOTE_WEB)
		return !url->port && (port == HTTPS_PORT || port == HTTP_PORT) ? FIT_OTHER_PORT
									       : FIT_NONE;
	return port ? FIT_OTHER_PORT : FIT_NO_PORT;
}

/* Two settings that fit equally well are two forges on one machine, and neither is guessed. */
static const struct forge_setting *find_setting(const struct forge_settings *settings,
						const struct remote_url *url)
{
	const struct forge_setting *best = NULL;
	enum fit best_fit = FIT_NONE;

	VEC_EACH(setting, settings) {
		enum fit fit = fit_of(setting, url);

		if (fit < best_fit)
			continue;
		best = fit > best_fit ? setting : NULL;
		best_fit = fit;
	}
	return best;
}

static bool from_settings(const struct forge_settings *settings, const struct remote_url *url,
			  struct forge_location *location)
{
	const struct forge_setting *setting = find_setting(settings, url);

	if (!setting)
		return false;
	bool names_ssh_port = url->transport != REMOTE_WEB && fit_of(setting, url) == FIT_EXACT;
	location->driver = forge_driver(setting->type);
	location->token_env = setting->token_env;
	location->api = setting->api ? str_dup(setting->api)
				     : location->driver->usual_api(names_ssh_port ? url->host
										  : setting->host);
	return true;
}

static bool from_public_hosts(const struct forge_settings *settings, struct remote_url *url,
			      struct forge_location *location)
{
	const struct forge_driver *driver = NULL;

	if (url->transport == REMOTE_WEB && url->port)
		return false;
	for (enum forge_type type = 0; (driver = forge_driver(type)); type++) {
		const char *host = driver->public_host(url->host);

		if (!host)
			continue;
		/* A setting for the forge covers its other names too. */
		str_set(&url->host, host);
		if (!from_settings(settings, url, location)) {
			location->driver = driver;
			location->api = driver->usual_api(url->host);
		}
		return true;
	}
	return false;
}

static bool recognise(const struct forge_settings *settings, struct remote_url *url,
		      struct forge_location *location)
{
	return from_settings(settings, url, location) || from_public_hosts(settings, url, location);
}

void forge_locate(const struct forge_settings *settings, const char *remote_url,
		  struct forge_location *location)
{
	AUTO(remote_url) url = { 0 };

	if (!remote_url || !remote_url_parse(remote_url, &url))
		return;
	if (!recognise(settings, &url, location) && remote_url_resolve_alias(&url))
		recognise(settings, &url, location);
	location->host = url_join_host(url.host, url.transport == REMOTE_WEB ? url.port : 0);
	location->path = STEAL(url.path);
}

void forge_location_free(struct forge_location *location)
{
	free(location->host);
	free(location->api);
	free(location->path);
	*location = (struct forge_location){ 0 };
}
