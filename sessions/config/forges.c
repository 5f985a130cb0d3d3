/* The value of `forges`. Its keys are host names, so their dots do not nest. */
#include <ctype.h>
#include <string.h>

#include "base/str.h"
#include "base/text.h"
#include "base/url.h"
#include "sessions/config/keys.h"

enum { GITEA_TOKEN_DIGITS = 40 };

static int set_type(struct forge_setting *forge, const char *text, struct error *err)
{
	return forge_type_parse(text, &forge->type, err);
}

/* Neither this error nor the next repeats the value: it may hold a token. */
static int set_api(struct forge_setting *forge, const char *text, struct error *err)
{
	forge->api = url_base(text);
	if (!forge->api)
		return err_set(err, "must be an https or http URL without a user name or a query, "
				    "such as \"https://git.example.com/api/v3\"");
	return 0;
}

/* These pass for names, and a name gets printed. */
static bool looks_like_token(const char *text)
{
	for (const char *const *prefix = ARGV("ghp_", "gho_", "ghu_", "ghs_", "github_pat_");
	     *prefix; prefix++)
		if (str_starts(text, *prefix))
			return true;
	return strspn(text, "0123456789abcdef") == GITEA_TOKEN_DIGITS;
}

static int set_token_env(struct forge_setting *forge, const char *text, struct error *err)
{
	if (!str_is_variable_name(text) || looks_like_token(text))
		return err_set(err, "must be the name of the environment variable that holds the "
				    "token, such as \"WORK_TOKEN\"");
	forge->token_env = str_dup(text);
	return 0;
}

static const struct field {
	const char *name;
	int (*set)(struct forge_setting *forge, const char *text, struct error *err);
} fields[] = {
	{ "type", set_type },
	{ "api", set_api },
	{ "tokenEnv", set_token_env },
};

static int read_field(const struct config_file *file, const char *entry, const cJSON *value,
		      struct forge_setting *forge, struct error *err)
{
	auto_free char *key = str_format("%s.%s", entry, value->string);
	auto_strv known = { 0 };
	const char *text = NULL;

	for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
		strv_add(&known, fields[i].name);
		if (!str_eq(value->string, fields[i].name))
			continue;
		if (config_read_text(file, key, value, &text, err) < 0)
			return -1;
		return fields[i].set(forge, text, err) < 0 ? config_fault(file, key, value, err)
							   : 0;
	}
	return config_unknown_key(file, value->string, value, strv_argv(&known), err);
}

/* NULL if `text` is not HOST[:PORT]. */
static char *normal_host(const char *text)
{
	auto_free char *host = NULL;
	int port = 0;

	return url_split_host(text, &host, &port) ? url_join_host(host, port) : NULL;
}

/* An empty entry for `host`, in place of the one that an earlier layer gave it. */
static struct forge_setting *claim(struct forge_settings *forges, const char *host)
{
	VEC_EACH(forge, forges) {
		if (!str_eq(forge->host, host))
			continue;
		str_set(&forge->api, NULL);
		str_set(&forge->token_env, NULL);
		return forge;
	}
	struct forge_setting *forge = VEC_PUSH(forges);
	forge->host = str_dup(host);
	return forge;
}

static int check_entry(const cJSON *entry, const char *host, const struct strv *seen,
		       struct error *err)
{
	auto_free char *shown = text_printable(entry->string);

	if (!host)
		return err_set(err,
			       "'%s' is not a host: write HOST or HOST:PORT, without a scheme "
			       "or a path",
			       shown);
	if (strv_has(seen, host))
		return err_set(err, "the host '%s' is repeated", host);
	if (!cJSON_IsObject(entry))
		return err_set(err, "'%s' must be an object such as {\"type\": \"github\"}, not %s",
			       host, json_kind(entry));
	return 0;
}

static int read_entry(const struct config_file *file, const char *key, const cJSON *entry,
		      struct forge_setting *forge, struct error *err)
{
	auto_free char *name = str_format("%s.\"%s\"", key, forge->host);

	for (const cJSON *value = entry->child; value; value = value->next)
		if (read_field(file, name, value, forge, err) < 0)
			return -1;
	if (json_get(entry, "type"))
		return 0;
	error_set(err, ERROR_FAILURE, "needs a type, such as \"type\": \"github\"");
	return config_fault(file, name, entry, err);
}

static int read_forges(const struct config_file *file, const char *key, const cJSON *value,
		       void *field, struct error *err)
{
	auto_strv seen = { 0 };

	if (!cJSON_IsObject(value)) {
		error_set(err, ERROR_FAILURE, "must be an object with a host for each key, not %s",
			  json_kind(value));
		return config_fault(file, key, value, err);
	}
	for (const cJSON *entry = value->child; entry; entry = entry->next) {
		auto_free char *host = normal_host(entry->string);

		if (check_entry(entry, host, &seen, err) < 0)
			return config_fault(file, key, entry, err);
		strv_add(&seen, host);
		if (read_entry(file, key, entry, claim(field, host), err) < 0)
			return -1;
	}
	return 0;
}

static void release_forges(void *field)
{
	forge_settings_free(field);
}

static cJSON *show_forges(const void *field)
{
	cJSON *forges = json_object();

	VEC_EACH(forge, (const struct forge_settings *)field) {
		cJSON *entry = json_add_object(forges, forge->host);

		json_add_string(entry, "type", forge_type_name(forge->type));
		if (forge->api)
			json_add_string(entry, "api", forge->api);
		if (forge->token_env)
			json_add_string(entry, "tokenEnv", forge->token_env);
	}
	return forges;
}

const struct config_type config_type_forges = {
	.read = read_forges, .release = release_forges, .show = show_forges, .form = FORM_OBJECT
};
