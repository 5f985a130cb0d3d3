#include "pr/remote_url.h"

#include <string.h>
#include <strings.h>

#include "base/proc.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/url.h"

enum { SSH_PORT = 22, SSH_CONFIG_TIMEOUT_MS = 5 * 1000 };

static const struct scheme {
	const char *prefix;
	enum remote_transport transport;
	int usual_port;
} schemes[] = {
	{ "https://", REMOTE_WEB, HTTPS_PORT }, { "http://", REMOTE_WEB, HTTP_PORT },
	{ "ssh://", REMOTE_SSH, SSH_PORT },     { "git+ssh://", REMOTE_SSH, SSH_PORT },
	{ "ssh+git://", REMOTE_SSH, SSH_PORT }, { "git://", REMOTE_GIT, 9418 },
};

static char *clean_path(const char *text)
{
	char *path = str_dup(text + strspn(text, "/"));

	while (str_ends(path, "/"))
		path[strlen(path) - 1] = '\0';
	if (str_ends(path, ".git"))
		path[strlen(path) - strlen(".git")] = '\0';
	return path;
}

/* `text` starts with the authority, which is `len` long and followed by one separator. */
static bool fill(struct remote_url *url, const struct scheme *scheme, const char *text, size_t len)
{
	auto_free char *authority = str_ndup(text, len);
	const char *user_end = strrchr(authority, '@');
	const char *host = user_end ? user_end + 1 : authority;

	if (!text[len] || !url_split_host(host, &url->host, &url->port))
		return false;
	if (url->port == scheme->usual_port)
		url->port = 0;
	url->transport = scheme->transport;
	url->path = clean_path(text + len + 1);
	if (scheme->transport == REMOTE_SSH)
		url->alias = str_ndup(host, strlen(url->host));
	return *url->path;
}

/* As git has it, [USER@]HOST:PATH is a remote only if no slash comes before the colon. */
static bool parse_scp(const char *text, struct remote_url *url)
{
	static const struct scheme scp = { "", REMOTE_SSH, SSH_PORT };
	size_t len = strcspn(text, "[:/");

	if (text[len] == '[') {
		len += strcspn(text + len, "]");
		len += strcspn(text + len, ":/");
	}
	/* NAME::ADDRESS and NAME://ADDRESS belong to remote helpers. */
	if (text[len] != ':' || text[len + 1] == ':' || str_starts(text + len, "://"))
		return false;
	return fill(url, &scp, text, len);
}

bool remote_url_parse(const char *text, struct remote_url *url)
{
	for (size_t i = 0; i < ARRAY_LEN(schemes); i++) {
		size_t skip = strlen(schemes[i].prefix);

		if (strncasecmp(text, schemes[i].prefix, skip) == 0)
			return fill(url, &schemes[i], text + skip, strcspn(text + skip, "/"));
	}
	return parse_scp(text, url);
}

char *remote_url_sibling(const char *text, const char *old_path, const char *new_path)
{
	AUTO(remote_url) url = { 0 };

	if (!remote_url_parse(text, &url))
		return NULL;
	/* What comes before the repository's own path is the prefix of the whole forge. */
	int prefix = str_ends(url.path, old_path) ? (int)(strlen(url.path) - strlen(old_path)) : 0;
	auto_free char *host = url_join_host(url.host, url.port);
	auto_free char *path = str_format("%.*s%s.git", prefix, url.path, new_path);
	if (url.transport == REMOTE_WEB)
		return str_format("%.*s://%s/%s", (int)strcspn(text, ":"), text, host, path);
	const char *last = strstr(text, url.path);
	for (const char *later; (later = strstr(last + 1, url.path));)
		last = later;
	return str_format("%.*s%s", (int)(last - text), text, path);
}

static bool take_ssh_config(char *config, struct remote_url *url)
{
	const char *name = NULL;
	const char *number = "22";
	auto_free char *host = NULL;
	int port = 0;

	for (const char *line; (line = str_next(&config, '\n'));) {
		name = str_or(str_after(line, "hostname "), name);
		number = str_or(str_after(line, "port "), number);
	}
	if (!name)
		return false;
	auto_free char *authority = strchr(name, ':') ? str_format("[%s]:%s", name, number)
						      : str_format("%s:%s", name, number);
	if (!url_split_host(authority, &host, &port))
		return false;
	port = url->port || port == SSH_PORT ? url->port : port;
	if (str_eq(host, url->host) && port == url->port)
		return false;
	str_take(&url->host, STEAL(host));
	url->port = port;
	return true;
}

/* Replace an ssh alias with the host and port that ssh would dial. False if nothing changed. */
static bool remote_url_resolve_alias(struct remote_url *url)
{
	AUTO(proc_result) result = { 0 };
	/* -G prints the settings for a host without connecting to it. */
	const struct proc_spec ssh = {
		.argv = ARGV("ssh", "-G", "--", url->alias),
		.env = proc_environ(),
		.cwd = "/",
		.timeout_ms = SSH_CONFIG_TIMEOUT_MS,
	};

	return url->alias && proc_run(&ssh, &result, NULL) == 0 && result.status == 0 &&
	       take_ssh_config(result.out.data, url);
}

void remote_url_free(struct remote_url *url)
{
	free(url->host);
	free(url->path);
	free(url->alias);
	*url = (struct remote_url){ 0 };
}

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
