#include "sessions/config/import.h"

#include <string.h>
#include <strings.h>

#include "base/json_parse.h"
#include "base/path.h"
#include "base/secrets.h"
#include "base/str.h"
#include "sessions/config/keys.h"
#include "sessions/config/pattern.h"
#include "sessions/config/rules.h"
#include "sessions/config/values.h"

#define ALLOWED "sandbox.network.allowedDomains"
#define DENIED "sandbox.network.deniedDomains"
#define READ_WRITE "sandbox.fileSystem.readwritePaths"
#define READ_ONLY "sandbox.fileSystem.readonlyPaths"
#define HIDDEN "sandbox.fileSystem.deniedPaths"
#define ENABLED "sandbox.enabled"
#define NETWORK "sandbox.network.allowNetwork"
#define REGISTRIES "sandbox.network.allowPackageRegistries"

/* These two have no setting here with the same effect, so settle_paths looks at each entry. */
#define ALLOW_READ "fileSystem.linux.allowRead"
#define DENY_WRITE "fileSystem.linux.denyWrite"
/* Stands for a session's tree, while paths are compared. */
#define TREE "/\n"

/* What the names have started with over the years, and what is put in its place. */
static const char *const prefixes[][2] = {
	{ "chat.tools.terminal.sandbox.linuxFileSystem.", "fileSystem.linux." },
	{ "chat.tools.terminal.sandbox.macFileSystem.", "fileSystem.mac." },
	{ "chat.tools.terminal.sandbox.", "" },
	{ "chat.agent.sandboxFileSystem.", "fileSystem." },
	{ "chat.agent.sandboxNetwork.", "network." },
	{ "chat.agent.sandbox.", "" },
	{ "chat.agent.allowedNetwork", "allowedNetwork" },
	{ "chat.agent.deniedNetwork", "deniedNetwork" },
	{ "chat.agent.networkFilter", "networkFilter" },
};

/* What differs when one of these switches is on. */
static const char *const switch_differences[][2] = {
	{ ENABLED, "what the file does not set keeps its value here, and the defaults are stricter "
		   "than VS Code's: no open network, and no token for gh" },
	{ "sandbox.fileSystem.allowDevToolAccess",
	  "your tools' own settings, tokens and caches stay outside" },
	{ "sandbox.credentials.authenticateGit",
	  "git gets credentials only for the repository's remotes, also over ssh, and pushes only "
	  "the session's own branches" },
	{ "sandbox.network.allowLocalNetwork", "a local host must also be an allowed domain, and "
					       "this machine's own ports need --host-port" },
};

/* The names that differ from ours by more than letter case, without their group's prefix. */
static const char *const renamed[][2] = {
	{ "fileSystem.userConfiguredPaths.readwritePaths", READ_WRITE },
	{ "fileSystem.userConfiguredPaths.readonlyPaths", READ_ONLY },
	{ "fileSystem.userConfiguredPaths.deniedPaths", HIDDEN },
	{ "fileSystem.linux.allowWrite", READ_WRITE },
	{ ALLOW_READ, READ_ONLY },
	{ DENY_WRITE, READ_ONLY },
	{ "fileSystem.linux.denyRead", HIDDEN },
	{ "filesystem.allow", READ_WRITE },
	{ "filesystem.deny", HIDDEN },
	{ "network.allowHosts", ALLOWED },
	{ "allowedNetworkDomains", ALLOWED },
	{ "deniedNetworkDomains", DENIED },
};

/* A setting or a list entry of the file. `name` is NULL if there is none. */
struct mention {
	char *name;
	const cJSON *value;
};

struct path_entry {
	struct mention at;
	char *brief;
	const char *key;
	struct pattern pattern;
	bool carried;
};

struct reader {
	struct json_document document;
	struct import *import;
	struct {
		struct path_entry *items;
		size_t len, cap;
	} paths;
	struct mention enabled;
	struct mention network;  /* the first setting about it */
	struct mention old_open; /* allowNetwork in its first spelling, if it is true */
	bool says_open;          /* whatever the allowlist holds */
	bool says_closed;        /* even if it is empty */
	bool has_network;        /* it speaks of the network, so an empty allowlist is meant */
	bool names_hosts;        /* even if none of them can be carried over */
};

static void reader_free(struct reader *reader)
{
	json_document_free(&reader->document);
	VEC_EACH(entry, &reader->paths) {
		free(entry->at.name);
		free(entry->brief);
		pattern_free(&entry->pattern);
	}
	free(reader->paths.items);
	free(reader->enabled.name);
	free(reader->network.name);
	free(reader->old_open.name);
}

static void remember(struct mention *mention, const char *name, const cJSON *value)
{
	if (!mention->name)
		*mention = (struct mention){ str_dup(name), value };
}

static bool same(const char *a, const char *b)
{
	return strcasecmp(a, b) == 0;
}

static const char *after(const char *text, const char *prefix)
{
	return strncasecmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* `name` without the prefix of its group, or NULL if it is not about the sandbox. */
static char *short_name(const char *name)
{
	if (same(name, "chat.agent.sandbox"))
		return str_dup("enabled");
	for (size_t i = 0; i < ARRAY_LEN(prefixes); i++)
		if (after(name, prefixes[i][0]))
			return str_format("%s%s", prefixes[i][1], after(name, prefixes[i][0]));
	return after(name, "chat.agent.sandbox") || after(name, "sandbox.") ? str_dup(name) : NULL;
}

static const struct config_key *our_key(const char *name)
{
	auto_free char *wanted = str_format("sandbox.%s", name);

	for (size_t i = 0; i < ARRAY_LEN(renamed); i++)
		if (same(name, renamed[i][0]))
			str_set(&wanted, renamed[i][1]);
	for (const struct config_key *key = config_keys; key->name; key++)
		if (same(key->name, wanted))
			return key;
	return NULL;
}

static void remark(const struct reader *reader, struct import_remarks *list, const char *name,
		   const cJSON *value, const char *reason)
{
	*VEC_PUSH(list) =
		(struct import_remark){ str_dup(name), json_line(&reader->document, value),
					str_dup(reason) };
}

static void skip(struct reader *reader, const char *name, const cJSON *value, const char *reason)
{
	remark(reader, &reader->import->skipped, name, value, reason);
}

static void differs(struct reader *reader, const char *name, const cJSON *value, const char *how)
{
	remark(reader, &reader->import->differences, name, value, how);
}

static const char *why_unknown(const char *name)
{
	if (same(name, "networkFilter"))
		return "it is for VS Code's own tools; here the domain rules always apply";
	if (same(name, "network.allowTrustedDomains"))
		return "VS Code's trusted domains are not in this file: add them to " ALLOWED;
	if (same(name, "retryWithAllowNetworkRequests"))
		return "an agent can ask for a domain whenever " NETWORK " is true";
	if (strcasestr(name, "autoApprove"))
		return "commands in the sandbox need no approval, and requests to leave it always "
		       "do";
	if (strcasestr(name, "windows") || after(name, "fileSystem.mac"))
		return "it is for another operating system";
	return "there is no such setting here";
}

static void add_rule(struct import *import, const char *key, const char *text)
{
	cJSON *list = cJSON_GetObjectItemCaseSensitive(import->settings, key);

	if (!list)
		list = json_add_array(import->settings, key);
	for (const cJSON *item = list->child; item; item = item->next)
		if (str_eq(item->valuestring, text))
			return;
	json_add_string(list, NULL, text);
}

static void take_path(struct reader *reader, const char *name, const char *brief, const char *key,
		      const cJSON *item)
{
	const struct import_judge *judge = reader->import->judge;
	const char *home = judge && judge->home ? judge->home : "/~";
	struct pattern pattern = { 0 };
	auto_error fault = { 0 };

	if (pattern_parse(item->valuestring, home, TREE, &pattern, &fault) < 0) {
		skip(reader, name, item, fault.message);
		pattern_free(&pattern);
		return;
	}
	*VEC_PUSH(&reader->paths) =
		(struct path_entry){ { str_dup(name), item }, str_dup(brief), key, pattern, false };
}

static void take_list(struct reader *reader, const char *name, const char *brief, const char *key,
		      const cJSON *list)
{
	if (cJSON_GetArraySize(list) > RULES_MAX) {
		skip(reader, name, list, "it has more rules than a list can hold");
		return;
	}
	for (const cJSON *item = list->child; item; item = item->next) {
		auto_json cJSON *one = json_array();
		auto_error fault = { 0 };

		json_add(one, NULL, cJSON_Duplicate(item, true));
		if (config_value_check(key, one, &fault) < 0)
			skip(reader, name, item, fault.message);
		else if (str_starts(key, "sandbox.fileSystem."))
			take_path(reader, name, brief, key, item);
		else
			add_rule(reader->import, key, item->valuestring);
	}
}

static void take_switch(struct reader *reader, const char *name, const char *key,
			const cJSON *value, bool on)
{
	bool earlier = false;

	if (json_get_bool(reader->import->settings, key, &earlier)) {
		if (earlier != on)
			skip(reader, name, value,
			     "it contradicts an earlier spelling of the same setting");
		return;
	}
	json_add_bool(reader->import->settings, key, on);
	if (str_eq(key, ENABLED))
		remember(&reader->enabled, name, value);
	for (size_t i = 0; on && i < ARRAY_LEN(switch_differences); i++)
		if (str_eq(key, switch_differences[i][0]))
			differs(reader, name, value, switch_differences[i][1]);
}

/* The settings that say only whether hosts beyond the allowlist can be reached. */
static bool take_openness(struct reader *reader, const char *name, const char *brief,
			  const cJSON *value)
{
	if (same(brief, "enabled") && str_eq(cJSON_GetStringValue(value), "allowNetwork")) {
		take_switch(reader, name, ENABLED, value, true);
		remember(&reader->network, name, value);
		reader->says_open = true;
		return true;
	}
	bool denies = same(brief, "network.denyAllOtherHosts");
	if (!cJSON_IsBool(value) || (!denies && !same(brief, "allowNetwork")))
		return false;
	if (denies)
		*(cJSON_IsTrue(value) ? &reader->says_closed : &reader->says_open) = true;
	else if (cJSON_IsTrue(value))
		remember(&reader->old_open, name, value);
	else
		reader->says_closed = true;
	if (!denies && cJSON_IsFalse(value))
		differs(reader, name, value,
			"the allowed domains stay reachable, as in VS Code before it renamed this "
			"setting. To block them too, set " NETWORK " to false");
	return true;
}

static void take(struct reader *reader, const char *name, const char *brief, const cJSON *value)
{
	const struct config_key *key = our_key(brief);
	auto_error fault = { 0 };

	if (strcasestr(brief, "network") && !same(brief, "network.allowLocalNetwork") &&
	    (key || after(brief, "network.") || same(brief, "allowNetwork")))
		remember(&reader->network, name, value);
	if (take_openness(reader, name, brief, value))
		return;
	if (key && str_eq(key->name, ALLOWED))
		reader->names_hosts |= value->child || !cJSON_IsArray(value);
	/* Under the older names, an empty allowlist blocks everything. */
	if (after(name, "chat.agent.sandbox.network.") && !same(brief, "network.allowLocalNetwork"))
		reader->has_network = true;

	if (!key) {
		skip(reader, name, value, why_unknown(brief));
		reader->says_closed |= after(brief, "network.") != NULL;
	} else if (key->type->form == FORM_LIST && cJSON_IsArray(value)) {
		take_list(reader, name, brief, key->name, value);
	} else if (config_value_check(key->name, value, &fault) < 0) {
		skip(reader, name, value, fault.message);
		reader->says_closed |= after(brief, "network.") != NULL;
	} else {
		take_switch(reader, name, key->name, value,
			    cJSON_IsTrue(value) || str_eq(cJSON_GetStringValue(value), "on"));
	}
}

/* NOLINTNEXTLINE(misc-no-recursion): bounded by JSON_MAX_DEPTH */
static void walk(struct reader *reader, const char *group, const cJSON *object)
{
	for (const cJSON *value = object->child; value; value = value->next) {
		auto_free char *name =
			str_format("%s%s%s", group, *group ? "." : "", value->string);
		auto_free char *brief = short_name(name);
		const cJSON *later = brief ? value->next : NULL;

		while (later && !str_eq(later->string, value->string))
			later = later->next;
		if (later)
			skip(reader, name, value,
			     "it is set again further down, and that one counts");
		else if (cJSON_IsObject(value))
			walk(reader, name, value);
		else if (brief)
			take(reader, name, brief, value);
	}
}

static bool covers(const struct path_entry *wide, const char *path)
{
	const char *base = wide->pattern.base;

	if (!path_within(path, base) || (path_within(path, TREE) && !path_within(base, TREE)))
		return false;
	const char *rest = path + strlen(base);
	return !wide->pattern.parts.len ||
	       pattern_match(&wide->pattern, rest + (*rest == '/')) == PATTERN_YES;
}

/* Whether `path` lies at or below an entry that has been carried over to our list `key`. */
static bool is_listed(const struct reader *reader, const char *key, const char *path)
{
	VEC_EACH(entry, &reader->paths)
		if (entry->carried && str_eq(entry->key, key) && covers(entry, path))
			return true;
	return false;
}

/* Whether the file also has such an entry at or above `path`. */
static bool is_named(const struct reader *reader, const char *brief, const char *path)
{
	VEC_EACH(entry, &reader->paths)
		if (same(entry->brief, brief) && covers(entry, path))
			return true;
	return false;
}

static const char *why_left_out(const struct reader *reader, const struct path_entry *entry)
{
	const char *path = entry->pattern.base;
	bool in_tree = path_within(path, TREE);
	bool writable = in_tree || is_listed(reader, READ_WRITE, path);

	if (in_tree && (strstr(path, "/../") || str_ends(path, "/..")))
		return "would start at a session's tree, which is in the store: give the whole "
		       "path";
	if (path_within(path, TREE "/.git"))
		return "is the session's own git directory here, which it needs. Yours is out of "
		       "its reach";
	if (str_eq(entry->key, HIDDEN) && covers(entry, TREE "/.git"))
		return "would hide the session's own .git, without which it cannot start";
	if (same(entry->brief, ALLOW_READ) && writable)
		return "is readable already, and here the rule would stop writing to it";
	if (same(entry->brief, DENY_WRITE) && secret_is_hidden_file(path_basename(path)))
		return "is masked unless git tracks it, and here the rule would let it be read";
	if (same(entry->brief, DENY_WRITE) && !writable)
		return "is made writable by nothing that was carried over. If your own settings "
		       "make it so, add it to " READ_ONLY;
	if (str_eq(entry->key, READ_WRITE) && is_named(reader, DENY_WRITE, path))
		return "is also under denyWrite: add it to " READ_ONLY " if it must be read";
	return NULL;
}

static const char *path_difference(const struct reader *reader, const struct path_entry *entry)
{
	const char *path = entry->pattern.base;

	if (same(entry->brief, ALLOW_READ) && is_listed(reader, HIDDEN, path))
		return "stays hidden, since here a denied path beats every grant below it";
	if (str_eq(entry->key, READ_WRITE) && is_listed(reader, HIDDEN, path))
		return "stays hidden, since here a denied path beats every grant below it";
	if (str_eq(entry->key, READ_WRITE) && is_named(reader, ALLOW_READ, path) &&
	    is_listed(reader, READ_ONLY, path))
		return "stays read-only, since here a read-only path beats every grant below it";
	if (after(entry->brief, "fileSystem.linux.") && entry->pattern.parts.len)
		return "is a glob here, and a literal name in VS Code on Linux";
	return NULL;
}

static void remark_on_path(struct reader *reader, struct import_remarks *list,
			   const struct path_entry *entry, const char *text)
{
	auto_free char *reason = str_format("'%s' %s", entry->at.value->valuestring, text);

	remark(reader, list, entry->at.name, entry->at.value, reason);
}

static void settle_path(struct reader *reader, struct path_entry *entry)
{
	struct import *import = reader->import;
	const char *text = entry->at.value->valuestring;
	const char *why = why_left_out(reader, entry);
	const char *difference = NULL;
	auto_error fault = { 0 };

	if (why) {
		remark_on_path(reader, &import->skipped, entry, why);
	} else if (import->judge && import->judge->try_path(import->judge, entry->key, text,
							    &difference, &fault) < 0) {
		skip(reader, entry->at.name, entry->at.value, fault.message);
	} else {
		entry->carried = true;
		add_rule(import, entry->key, text);
		if (difference)
			remark_on_path(reader, &import->differences, entry, difference);
	}
}

/* What a read-only entry means depends on what is writable, so those come first. */
static void settle_paths(struct reader *reader)
{
	for (const char *const *key = ARGV(READ_WRITE, READ_ONLY, HIDDEN); *key; key++)
		VEC_EACH(entry, &reader->paths)
			if (str_eq(entry->key, *key))
				settle_path(reader, entry);
	VEC_EACH(entry, &reader->paths) {
		const char *difference = entry->carried ? path_difference(reader, entry) : NULL;

		if (difference)
			remark_on_path(reader, &reader->import->differences, entry, difference);
	}
}

static bool is_off(const struct import *import, const char *key)
{
	return cJSON_IsFalse(json_get(import->settings, key));
}

static void settle_network(struct reader *reader)
{
	struct import *import = reader->import;
	const struct mention *at = &reader->network;

	if (!at->name || is_off(import, NETWORK))
		return;
	import->open_network =
		!reader->says_closed &&
		(reader->says_open ||
		 ((reader->has_network || reader->old_open.name) && !reader->names_hosts));
	if (import->open_network) {
		add_rule(import, ALLOWED, "*");
		differs(reader, at->name, at->value,
			"the open network is reached through a proxy, with no UDP, and without "
			"local addresses unless allowLocalNetwork is true");
		return;
	}
	if (reader->old_open.name)
		differs(reader, reader->old_open.name, reader->old_open.value,
			"only the allowed domains are reachable, as in VS Code since it renamed "
			"this setting");
	if (!json_get(import->settings, REGISTRIES))
		json_add_bool(import->settings, REGISTRIES, false);
	differs(reader, at->name, at->value,
		"besides the allowed domains, a session reaches its agent's own domains, the "
		"repository's remotes, and what your settings allowed before");
}

/* No session starts with a rule that needs a sandbox while the sandbox is off. */
static void settle_enabled(struct reader *reader)
{
	struct import *import = reader->import;
	const struct import_judge *judge = import->judge;
	bool needed = (judge && judge->needs_sandbox) || is_off(import, NETWORK) ||
		      json_get(import->settings, HIDDEN) || json_get(import->settings, DENIED);

	if (needed && is_off(import, ENABLED)) {
		cJSON_DeleteItemFromObjectCaseSensitive(import->settings, ENABLED);
		skip(reader, reader->enabled.name, reader->enabled.value,
		     "a denial or a closed network needs the sandbox, so no session would start "
		     "without it");
	}
	if (needed && judge && judge->lacks_sandbox && import->settings->child &&
	    !json_get(import->settings, ENABLED)) {
		json_add_bool(import->settings, ENABLED, true);
		differs(reader, ENABLED, reader->document.root,
			"your settings had the sandbox off, and it is turned on, since these rules "
			"need it");
	}
}

static void sort_by_line(struct import_remarks *list)
{
	for (size_t i = 1; i < list->len; i++) {
		struct import_remark moved = list->items[i];
		size_t at = i;

		for (; at && list->items[at - 1].line > moved.line; at--)
			list->items[at] = list->items[at - 1];
		list->items[at] = moved;
	}
}

int import_translate(const char *bytes, size_t len, struct import *import, struct error *err)
{
	AUTO(reader) reader = { .import = import, .document.takes_repeats = true };

	import->settings = json_object();
	if (json_parse_relaxed(bytes, len, &reader.document, err) < 0)
		return -1;
	const cJSON *root = reader.document.root;
	if (root && !cJSON_IsObject(root))
		return err_set(err, "line %u: the settings must be an object in braces, not %s",
			       json_line(&reader.document, root), json_kind(root));
	/* A .code-workspace file keeps them one level down. */
	if (json_get_array(root, "folders") && json_get_object(root, "settings"))
		root = json_get_object(root, "settings");
	if (root)
		walk(&reader, "", root);
	settle_paths(&reader);
	settle_network(&reader);
	settle_enabled(&reader);
	sort_by_line(&import->skipped);
	sort_by_line(&import->differences);
	return 0;
}

static void remarks_free(struct import_remarks *list)
{
	VEC_EACH(entry, list) {
		free(entry->key);
		free(entry->reason);
	}
	free(list->items);
}

void import_free(struct import *import)
{
	cJSON_Delete(import->settings);
	remarks_free(&import->skipped);
	remarks_free(&import->differences);
	*import = (struct import){ 0 };
}
