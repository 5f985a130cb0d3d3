#include "sessions/registries/sources.h"

#include <string.h>

#include "base/str.h"
#include "base/url.h"
#include "sandbox/net/domain.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* For the managers that cannot be asked for their default, or not without the network. */
static const char *const *const public_hosts[MANAGER_COUNT] = {
	[MANAGER_NPM] = (const char *const[]){ NULL },
	[MANAGER_YARN] = ARGV("registry.yarnpkg.com"),
	[MANAGER_PIP] = ARGV("pypi.org", "files.pythonhosted.org"),
	[MANAGER_UV] = ARGV("pypi.org", "files.pythonhosted.org"),
	[MANAGER_CARGO] = ARGV("index.crates.io", "static.crates.io"),
	[MANAGER_GO] = ARGV("proxy.golang.org", "sum.golang.org"),
	[MANAGER_MAVEN] = ARGV("repo.maven.apache.org"),
	[MANAGER_GRADLE] =
		ARGV("repo.maven.apache.org", "plugins.gradle.org", "plugins-artifacts.gradle.org"),
	[MANAGER_GEM] = ARGV("rubygems.org", "index.rubygems.org"),
	[MANAGER_BUNDLER] = ARGV("rubygems.org", "index.rubygems.org"),
};

static char *url_destination(const char *url)
{
	AUTO(destination) to = { 0 };

	return destination_of_url(url, &to, NULL) < 0 ? NULL : destination_text(&to);
}

char *registry_destination(const struct registry_source *source)
{
	return url_destination(source->url);
}

/* NULL unless `word` holds a URL that needs no expanding and no escaping. */
static char *url_without_secrets(const char *word)
{
	const char *start = str_or(str_after(word, "sparse+"), word);
	const char *rest = str_or(str_after(start, "https://"), str_after(start, "http://"));

	if (!rest)
		return NULL;

	const char *at = strrchr(rest, '@');
	const char *host = at && at[-1] != '/' ? at + 1 : rest;
	auto_free char *url =
		str_format("%.*s%.*s", (int)(rest - start), start, (int)strcspn(host, "?#"), host);
	auto_free char *destination = url_destination(url);

	return destination && !url[strspn(url, ALPHANUMERIC "-._~:/@%+=[]")] ? STEAL(url) : NULL;
}

static void drop_main(struct registry_sources *list, enum manager manager)
{
	size_t kept = 0;

	VEC_EACH(source, list) {
		if (source->manager == manager && source->role == REGISTRY_MAIN) {
			free(source->name);
			free(source->url);
		} else {
			list->items[kept++] = *source;
		}
	}
	list->len = kept;
}

void registry_sources_add(struct registry_sources *list, enum manager manager,
			  enum registry_role role, const char *name, const char *text)
{
	auto_free char *words = str_dup(text);
	char *cursor = words;
	bool first = true;

	if (name && name[strspn(name, ALPHANUMERIC "-._@*,!:")])
		return;
	for (const char *word; (word = strsep(&cursor, " \t\r\n\"',|<>()"));) {
		char *url = url_without_secrets(word);

		if (!url)
			continue;
		if (role == REGISTRY_MAIN && first)
			drop_main(list, manager);
		first = false;
		*VEC_PUSH(list) =
			(struct registry_source){ manager, role, str_dup(name), url, false };
	}
}

void registry_sources_free(struct registry_sources *list)
{
	VEC_EACH(source, list) {
		free(source->name);
		free(source->url);
	}
	free(list->items);
	free(list->npm_default);
	*list = (struct registry_sources){ 0 };
}

static bool has_public_host(const struct registry_source *source)
{
	auto_free char *origin = url_origin(source->url);

	return str_in(strrchr(origin, '/') + 1, public_hosts[source->manager]);
}

/* Naming the public registry replaces nothing, and it keeps its files on a second host. */
static bool uses_public(const struct registry_sources *list, enum manager manager)
{
	bool replaced = false;

	VEC_EACH(source, list) {
		if (source->manager != manager)
			continue;
		if (has_public_host(source))
			return true;
		replaced |= source->role == REGISTRY_MAIN;
	}
	return !replaced;
}

bool registry_sources_lack_npm(const struct registry_sources *list)
{
	return !list->asked_npm && uses_public(list, MANAGER_NPM);
}

void registry_sources_take_npm(struct registry_sources *list, const char *answer)
{
	auto_free char *url = url_without_secrets(answer);

	list->asked_npm = true;
	str_take(&list->npm_default, url ? url_destination(url) : NULL);
}

void registry_sources_destinations(const struct registry_sources *list, struct strv *destinations)
{
	VEC_EACH(source, list)
		strv_add_owned(destinations, registry_destination(source));
	if (list->npm_default && uses_public(list, MANAGER_NPM))
		strv_add(destinations, list->npm_default);
	for (enum manager manager = 0; manager < MANAGER_COUNT; manager++)
		for (const char *const *host = public_hosts[manager];
		     *host && uses_public(list, manager); host++)
			strv_format(destinations, "%s:%d", *host, HTTPS_PORT);
	strv_sort(destinations);
}
