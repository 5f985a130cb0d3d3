#include "sessions/config/import.h"

#include <string.h>
#include <strings.h>

#include "base/json_parse.h"
#include "base/str.h"
#include "sessions/config/keys.h"
#include "sessions/config/rules.h"
#include "sessions/config/values.h"

#define ALLOWED "sandbox.network.allowedDomains"
#define DENIED "sandbox.network.deniedDomains"
#define READ_WRITE "sandbox.fileSystem.readwritePaths"
#define READ_ONLY "sandbox.fileSystem.readonlyPaths"
#define HIDDEN "sandbox.fileSystem.deniedPaths"

/* The names that differ from ours by more than letter case, without their group's prefix. */
static const char *const renamed[][2] = {
	{ "fileSystem.userConfiguredPaths.readwritePaths", READ_WRITE },
	{ "fileSystem.userConfiguredPaths.readonlyPaths", READ_ONLY },
	{ "fileSystem.userConfiguredPaths.deniedPaths", HIDDEN },
	{ "fileSystem.linux.allowWrite", READ_WRITE },
	{ "fileSystem.linux.allowRead", READ_ONLY },
	{ "fileSystem.linux.denyRead", HIDDEN },
	{ "filesystem.allow", READ_WRITE },
	{ "filesystem.deny", HIDDEN },
	{ "network.allowHosts", ALLOWED },
	{ "allowedNetworkDomains", ALLOWED },
	{ "deniedNetworkDomains", DENIED },
};

struct reader {
	struct json_document document;
	struct import *import;
	bool says_open;   /* whatever the allowlist holds */
	bool says_closed; /* even if it is empty */
	bool has_network; /* it speaks of the network, so an empty allowlist is meant */
	bool names_hosts; /* even if none of them can be carried over */
};

static void reader_free(struct reader *reader)
{
	json_document_free(&reader->document);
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
static const char *short_name(const char *name)
{
	if (same(name, "chat.agent.sandbox"))
		return "enabled";
	if (same(name, "chat.agent.allowedNetworkDomains") ||
	    same(name, "chat.agent.deniedNetworkDomains"))
		return after(name, "chat.agent.");
	for (const char *const *prefix =
		     ARGV("chat.agent.sandbox.", "chat.tools.terminal.sandbox.");
	     *prefix; prefix++)
		if (after(name, *prefix))
			return after(name, *prefix);
	return after(name, "chat.agent.sandbox") || after(name, "sandbox.") ? name : NULL;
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

static void skip(struct reader *reader, const char *name, const cJSON *value, const char *reason)
{
	*VEC_PUSH(&reader->import->skipped) =
		(struct import_skip){ str_dup(name), json_line(&reader->document, value),
				      str_dup(reason) };
}

static const char *why_unknown(const char *name)
{
	if (same(name, "fileSystem.linux.denyWrite"))
		return "the nearest is " READ_ONLY
		       ", which also grants reading: set it if you mean that";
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

static void take_list(struct reader *reader, const char *name, const char *key, const cJSON *list)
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
		else
			add_rule(reader->import, key, item->valuestring);
	}
}

static void take_switch(struct reader *reader, const char *name, const char *key,
			const cJSON *value, bool on)
{
	bool earlier = false;

	if (!json_get_bool(reader->import->settings, key, &earlier))
		json_add_bool(reader->import->settings, key, on);
	else if (earlier != on)
		skip(reader, name, value, "it contradicts an earlier spelling of the same setting");
}

/* The settings that say only whether hosts beyond the allowlist can be reached. */
static bool take_openness(struct reader *reader, const char *name, const char *brief,
			  const cJSON *value)
{
	if (same(brief, "enabled") && str_eq(cJSON_GetStringValue(value), "allowNetwork")) {
		take_switch(reader, name, "sandbox.enabled", value, true);
		reader->says_open = true;
		return true;
	}
	bool denies = same(brief, "network.denyAllOtherHosts");
	if (!cJSON_IsBool(value) || (!denies && !same(brief, "allowNetwork")))
		return false;
	*(denies == (bool)cJSON_IsTrue(value) ? &reader->says_closed : &reader->says_open) = true;
	return true;
}

static void take(struct reader *reader, const char *name, const char *brief, const cJSON *value)
{
	const struct config_key *key = our_key(brief);
	auto_error fault = { 0 };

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
		take_list(reader, name, key->name, value);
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

		if (cJSON_IsObject(value))
			walk(reader, name, value);
		else if (short_name(name))
			take(reader, name, short_name(name), value);
	}
}

static bool leaves_network_open(const struct reader *reader)
{
	bool has_network = true;

	json_get_bool(reader->import->settings, "sandbox.network.allowNetwork", &has_network);
	if (!has_network || reader->says_closed)
		return false;
	return reader->says_open || (reader->has_network && !reader->names_hosts);
}

int import_translate(const char *bytes, size_t len, struct import *import, struct error *err)
{
	AUTO(reader) reader = { .import = import };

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
	import->open_network = leaves_network_open(&reader);
	if (import->open_network)
		add_rule(import, ALLOWED, "*");
	return 0;
}

void import_free(struct import *import)
{
	cJSON_Delete(import->settings);
	VEC_EACH(entry, &import->skipped) {
		free(entry->key);
		free(entry->reason);
	}
	free(import->skipped.items);
	*import = (struct import){ 0 };
}
