#include "sessions/registries/sources.h"

#include <string.h>

#include "base/encoding.h"
#include "base/str.h"
#include "base/toml.h"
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

/* Just enough of each package manager's settings format to find its registries. */

/* A KEY = VALUE line of INI, TOML or YAML. */
struct entry {
	const char *section;
	size_t table; /* counts the sections, which may have equal names */
	char *key;
	char *value;
};

struct entries {
	struct entry *items;
	size_t len, cap;
	struct strv texts; /* what they point into */
};

static void entries_free(struct entries *list)
{
	free(list->items);
	strv_free(&list->texts);
}

static char *unquote(char *text)
{
	text += strspn(text, "\"'");
	text[strcspn(text, "\"'")] = '\0';
	return text;
}

static void cut_comment(char *line)
{
	for (char *at = line; *at; at++)
		if (strchr("#;", *at) && (at == line || strchr(" \t", at[-1])))
			*at = '\0';
}

static char *keep(struct entries *list, char *owned)
{
	strv_add_owned(&list->texts, owned);
	return owned;
}

static void read_toml_entries(const char *text, struct entries *list)
{
	AUTO(toml_statements) statements = { 0 };
	size_t table = 0;

	toml_split(text, &statements);
	VEC_EACH(statement, &statements) {
		table += !statement->value;
		if (!statement->value)
			continue;
		char *path = keep(list, strv_join(&statement->path, "."));
		char *dot = strrchr(path, '.');
		if (dot)
			*dot = '\0';
		*VEC_PUSH(list) = (struct entry){ dot ? path : "", table, dot ? dot + 1 : path,
						  str_trim(keep(list, str_dup(statement->value))) };
	}
}

/* For INI and YAML. A line that is only a URL goes on with the key before it, as in a list. */
static void read_entries(const char *text, const char *separators, struct entries *list)
{
	struct entry entry = { .section = "" };
	char *cursor = keep(list, str_dup(text));

	for (char *line; (line = str_next(&cursor, '\n'));) {
		cut_comment(line);
		line = str_trim(line);
		char *item = line + strspn(line, "- \"'");
		char *end = line + strcspn(line, separators);

		if (*line == '[') {
			line[strcspn(line, "]")] = '\0';
			entry = (struct entry){ line + strspn(line, "["), entry.table + 1, NULL,
						NULL };
		} else if (entry.key &&
			   (str_starts(item, "http://") || str_starts(item, "https://"))) {
			entry.value = item;
			*VEC_PUSH(list) = entry;
		} else if (*line) {
			entry.value = str_trim(*end ? end + 1 : end);
			*end = '\0';
			entry.key = unquote(str_trim(line));
			*VEC_PUSH(list) = entry;
		}
	}
}

static void parse_npm(struct registry_sources *list, const struct entries *entries)
{
	VEC_EACH(entry, entries) {
		auto_free char *scope = str_ndup(entry->key, strcspn(entry->key, ":"));

		if (str_eq(entry->key, "registry"))
			registry_sources_add(list, MANAGER_NPM, REGISTRY_MAIN, NULL, entry->value);
		else if (*scope == '@' && str_ends(entry->key, ":registry"))
			registry_sources_add(list, MANAGER_NPM, REGISTRY_EXTRA, scope,
					     entry->value);
	}
}

/* In .yarnrc.yml, a server that follows a key with no value belongs to that scope. */
static void parse_yarn(struct registry_sources *list, const char *text)
{
	auto_free char *copy = str_dup(text);
	const char *scope = NULL;
	char *cursor = copy;

	for (char *line; (line = str_next(&cursor, '\n'));) {
		bool nested = *line == ' ';

		line = str_trim(line);
		const char *url =
			str_or(str_after(line, "npmRegistryServer:"), str_after(line, "registry "));
		if (url) {
			registry_sources_add(list, MANAGER_YARN,
					     nested ? REGISTRY_EXTRA : REGISTRY_MAIN,
					     nested ? scope : NULL, url);
		} else if (str_ends(line, ":")) {
			line[strlen(line) - 1] = '\0';
			scope = unquote(line);
		}
	}
}

static bool is_default_index(const struct entries *entries, size_t table)
{
	VEC_EACH(entry, entries)
		if (entry->table == table && str_eq(entry->key, "default"))
			return str_eq(entry->value, "true");
	return false;
}

static void parse_python(struct registry_sources *list, enum manager manager,
			 const struct entries *entries)
{
	VEC_EACH(entry, entries) {
		bool in_table = str_eq(entry->section, "index") && str_eq(entry->key, "url");

		if (str_in(entry->key, ARGV("index-url", "index_url")) ||
		    (in_table && is_default_index(entries, entry->table)))
			registry_sources_add(list, manager, REGISTRY_MAIN, NULL, entry->value);
		else if (in_table || str_in(entry->key, ARGV("extra-index-url", "extra_index_url")))
			registry_sources_add(list, manager, REGISTRY_EXTRA, NULL, entry->value);
	}
}

/* The name starts with the protocol, since the URL does not keep that. */
static void parse_cargo(struct registry_sources *list, const struct entries *entries)
{
	const char *replacement = NULL;

	VEC_EACH(entry, entries)
		if (str_eq(entry->section, "source.crates-io") &&
		    str_eq(entry->key, "replace-with"))
			replacement = unquote(entry->value);
	VEC_EACH(entry, entries) {
		const char *registry = str_after(entry->section, "registries.");
		const char *name = str_or(registry, str_after(entry->section, "source."));

		if (!name || !str_eq(entry->key, registry ? "index" : "registry"))
			continue;
		auto_free char *label = str_format(
			"%s:%s", strstr(entry->value, "sparse+") ? "sparse" : "git", name);
		if (str_eq(name, replacement))
			registry_sources_add(list, MANAGER_CARGO, REGISTRY_MAIN, label,
					     entry->value);
		if (registry)
			registry_sources_add(list, MANAGER_CARGO, REGISTRY_EXTRA, label,
					     entry->value);
	}
}

static void blank_between(char *text, const char *open, const char *close)
{
	for (char *at = text; (at = strstr(at, open));) {
		const char *end = strstr(at, close);

		memset(at, ' ', end ? (size_t)(end - at) : strlen(at));
	}
}

/* The content of the next such element, moving *cursor past it. NULL if there is none. */
static char *next_element(const char **cursor, const char *name)
{
	auto_free char *open = str_format("<%s>", name);
	auto_free char *close = str_format("</%s>", name);
	const char *start = strstr(*cursor, open);
	const char *end = start ? strstr(start, close) : NULL;

	if (!end)
		return NULL;
	start += strlen(open);
	*cursor = end;
	return str_ndup(start, (size_t)(end - start));
}

static void add_maven_elements(struct registry_sources *list, const char *xml, const char *element)
{
	for (char *next; (next = next_element(&xml, element));) {
		auto_free char *content = next;
		auto_free char *url = next_element(&(const char *){ content }, "url");
		auto_free char *of = next_element(&(const char *){ content }, "mirrorOf");
		auto_free char *blocked = next_element(&(const char *){ content }, "blocked");
		const char *name = of ? str_trim(of) : NULL;
		bool central = name && (*name == '*' || str_starts(name, "central") ||
					str_starts(name, "external:*"));

		if (url && !(blocked && strcasecmp(str_trim(blocked), "true") == 0))
			registry_sources_add(list, MANAGER_MAVEN,
					     central ? REGISTRY_MAIN : REGISTRY_EXTRA, name, url);
	}
}

static void parse_maven(struct registry_sources *list, const char *text)
{
	auto_free char *xml = str_dup(text);

	blank_between(xml, "<!--", "-->");
	add_maven_elements(list, xml, "mirror");
	add_maven_elements(list, xml, "repository");
	add_maven_elements(list, xml, "pluginRepository");
}

/* An init script is a program, so only URLs that are spelled out beside a repository are found. */
static void parse_gradle(struct registry_sources *list, const char *text)
{
	auto_free char *script = str_dup(text);
	char *cursor = script;
	bool in_comment = false;

	for (char *line; (line = str_next(&cursor, '\n'));) {
		line = str_trim(line);
		/* Only at the start of a line: further on, it may be part of a glob in a string. */
		if (in_comment || str_starts(line, "/*"))
			in_comment = !strstr(line, "*/");
		else if (*line != '/' && (strstr(line, "url") || strstr(line, "maven")))
			registry_sources_add(list, MANAGER_GRADLE, REGISTRY_EXTRA, NULL, line);
	}
}

/* All that is given for the key, as one setting. */
static void parse_main_list(struct registry_sources *list, enum manager manager,
			    const struct entries *entries, const char *key)
{
	auto_buf urls = { 0 };

	VEC_EACH(entry, entries)
		if (str_starts(entry->key, key))
			buf_format(&urls, "%s ", entry->value);
	registry_sources_add(list, manager, REGISTRY_MAIN, NULL, buf_str(&urls));
}

void registry_sources_parse(struct registry_sources *list, enum manager manager, const char *text)
{
	bool yaml = manager == MANAGER_GEM || manager == MANAGER_BUNDLER;
	AUTO(entries) entries = { 0 };

	text = str_or(str_after(text, UTF8_MARK), text);
	if (manager == MANAGER_UV || manager == MANAGER_CARGO)
		read_toml_entries(text, &entries);
	else
		read_entries(text, yaml ? " " : "=", &entries);
	switch (manager) {
	case MANAGER_NPM:
		parse_npm(list, &entries);
		break;
	case MANAGER_YARN:
		parse_yarn(list, text);
		break;
	case MANAGER_PIP:
	case MANAGER_UV:
		parse_python(list, manager, &entries);
		break;
	case MANAGER_CARGO:
		parse_cargo(list, &entries);
		break;
	case MANAGER_GO:
		parse_main_list(list, manager, &entries, "GOPROXY");
		break;
	case MANAGER_MAVEN:
		parse_maven(list, text);
		break;
	case MANAGER_GRADLE:
		parse_gradle(list, text);
		break;
	case MANAGER_GEM:
		parse_main_list(list, manager, &entries, ":sources:");
		break;
	default:
		parse_main_list(list, manager, &entries, "BUNDLE_MIRROR__");
	}
}
