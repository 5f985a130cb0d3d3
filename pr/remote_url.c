#include "pr/remote_url.h"

#include <string.h>
#include <strings.h>

#include "base/proc.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/url.h"

enum {
	SSH_PORT = 22,
	SSH_CONFIG_TIMEOUT_MS = 5 * 1000
};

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

bool remote_url_resolve_alias(struct remote_url *url)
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
