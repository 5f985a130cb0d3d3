#include "sessions/presets/preset.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"
#include "base/url.h"
#include "sessions/presets/preset_builtin.h"

struct preset_type {
	/* Lay `value` over `field`, checking each text in it. */
	int (*read)(const cJSON *value, int (*check)(const char *text, struct error *err),
		    void *field, struct error *err);
	void (*release)(void *field);
};

struct preset_field {
	const char *name; /* with a dot after its group */
	const struct preset_type *type;
	int (*check)(const char *text, struct error *err);
	size_t offset; /* in struct agent_preset */
};

/* Ends with an entry that has no name. */
extern const struct preset_field preset_fields[];

/* The placeholders in a preset's texts. */

static const struct placeholder {
	const char *text;
	size_t offset;
} placeholders[] = {
	{ "${prompt}", offsetof(struct agent_values, prompt) },
	{ "${conversation}", offsetof(struct agent_values, conversation) },
	{ "${tree}", offsetof(struct agent_values, tree) },
	{ "${folder}", offsetof(struct agent_values, folder) },
	{ "${home}", offsetof(struct agent_values, home) },
	{ "${state}", offsetof(struct agent_values, state) },
	{ "${api}", offsetof(struct agent_values, api) },
};

static const struct placeholder *placeholder_at(const char *text)
{
	for (size_t i = 0; i < ARRAY_LEN(placeholders); i++)
		if (str_starts(text, placeholders[i].text))
			return &placeholders[i];
	return NULL;
}

static void add_quoted(struct buf *out, const char *value)
{
	auto_json cJSON *string = cJSON_CreateString(value);
	auto_free char *quoted = json_print(string);

	buf_add(out, quoted + 1, strlen(quoted) - 2);
}

static char *expand(const char *text, const struct agent_values *values,
		    void (*add)(struct buf *out, const char *value))
{
	auto_buf out = { 0 };

	while (*text) {
		const struct placeholder *found = placeholder_at(text);

		if (!found) {
			buf_add_char(&out, *text++);
			continue;
		}
		const void *value = (const char *)values + found->offset;
		add(&out, str_or(*(const char *const *)value, ""));
		text += strlen(found->text);
	}
	return buf_steal(&out);
}

char *agent_expand(const char *text, const struct agent_values *values)
{
	return expand(text, values, buf_add_str);
}

char *agent_expand_quoted(const char *text, const struct agent_values *values)
{
	return expand(text, values, add_quoted);
}

void agent_expand_all(const struct strv *texts, const struct agent_values *values, struct strv *out)
{
	VEC_EACH(text, texts)
		strv_add_owned(out, agent_expand(*text, values));
}

bool agent_mentions(const struct strv *texts, const char *placeholder)
{
	VEC_EACH(text, texts)
		if (strstr(*text, placeholder))
			return true;
	return false;
}

/* Fails on a ${lowercase} word that is no placeholder. */
static int agent_check_placeholders(const char *text, struct error *err)
{
	for (const char *at = strstr(text, "${"); at; at = strstr(at + 1, "${")) {
		size_t len = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz");

		if (!len || at[len + 2] != '}' || placeholder_at(at))
			continue;
		error_set(err, ERROR_FAILURE, "'%.*s' is not a placeholder", (int)len + 3, at);
		return err_hint(err,
				"They are ${prompt}, ${conversation}, ${tree}, ${folder}, ${home}, "
				"${state} and ${api}");
	}
	return 0;
}

/* The keys of a preset and the types of their values. Internal to sessions/agents/preset*.c. */

typedef int check_fn(const char *text, struct error *err);

static int refuse(const char *text, const char *wanted, struct error *err)
{
	auto_free char *shown = text_printable(text);

	return err_set(err, "'%s' must be %s", shown, wanted);
}

/* The error does not repeat the text, which may be the key itself. */
static int check_variable(const char *text, struct error *err)
{
	if (!str_is_variable_name(text))
		return err_set(err, "must be the name of an environment variable");
	return 0;
}

static bool is_plain_path(const char *text)
{
	auto_strv parts = { 0 };

	strv_split(&parts, text, '/');
	return parts.len && !strv_has(&parts, "..") && !strv_has(&parts, ".");
}

static int check_relative(const char *text, struct error *err)
{
	if (strchr("/~", *text) || !is_plain_path(text))
		return refuse(text, "a relative path without '.' or '..'", err);
	return 0;
}

static int check_line(const char *text, struct error *err)
{
	for (const char *at = text; *at; at++)
		if (iscntrl((unsigned char)*at))
			return err_set(err, "must be one line without control characters");
	return 0;
}

static int check_header(const char *text, struct error *err)
{
	if (*text == ':' || !strchr(text, ':'))
		return err_set(err, "must be what comes before the key, such as \"x-api-key: \"");
	return check_line(text, err);
}

static int check_url(const char *text, struct error *err)
{
	auto_free char *base = url_base(text);

	if (!base)
		return err_set(err, "must be an https or http URL without a user name or a query");
	return 0;
}

static int check_domain(const char *text, struct error *err)
{
	auto_free char *host = NULL;
	int port = 0;

	if (!url_split_host(str_or(str_after(text, "*."), text), &host, &port))
		return refuse(text, "HOST, *.HOST or HOST:PORT", err);
	return 0;
}

static int check_string(const cJSON *value, check_fn *check, struct error *err)
{
	if (!cJSON_IsString(value))
		return err_set(err, "needs a string in double quotes, not %s", json_kind(value));
	return check(value->valuestring, err);
}

static int read_text(const cJSON *value, check_fn *check, void *field, struct error *err)
{
	if (!cJSON_IsNull(value) && check_string(value, check, err) < 0)
		return -1;
	str_set(field, cJSON_GetStringValue(value));
	return 0;
}

static int read_list(const cJSON *value, check_fn *check, void *field, struct error *err)
{
	if (!cJSON_IsArray(value))
		return err_set(err, "must be a list in brackets, not %s", json_kind(value));
	strv_free(field);
	for (const cJSON *item = value->child; item; item = item->next) {
		if (check_string(item, check, err) < 0)
			return -1;
		strv_add(field, item->valuestring);
	}
	return 0;
}

/* One text stands for a list of one, and null for an empty list. */
static int read_text_or_list(const cJSON *value, check_fn *check, void *field, struct error *err)
{
	auto_free char *text = NULL;

	if (cJSON_IsArray(value))
		return read_list(value, check, field, err);
	if (read_text(value, check, (void *)&text, err) < 0)
		return -1;
	strv_free(field);
	strv_add_all(field, ARGV(text));
	return 0;
}

static int read_flag(const cJSON *value, UNUSED check_fn *check, void *field, struct error *err)
{
	if (!cJSON_IsBool(value))
		return err_set(err, "must be true or false, not %s", json_kind(value));
	*(bool *)field = cJSON_IsTrue(value);
	return 0;
}

static int read_variables(const cJSON *value, check_fn *check, void *field, struct error *err)
{
	if (!cJSON_IsObject(value))
		return err_set(err, "must be an object in braces, not %s", json_kind(value));
	for (const cJSON *item = value->child; item; item = item->next) {
		if (check_variable(item->string, err) < 0)
			return err_wrap(err, "each key");
		if (!cJSON_IsNull(item) && check_string(item, check, err) < 0)
			return -1;
		strv_set_env(field, item->string, cJSON_GetStringValue(item));
	}
	return 0;
}

/* A list of lines, or an object that is written as JSON. */
static int read_content(const cJSON *value, check_fn *check, struct buf *content, struct error *err)
{
	auto_strv lines = { 0 };

	if (cJSON_IsObject(value))
		strv_add_owned(&lines, json_print(value));
	else if (read_list(value, check, &lines, err) < 0)
		return -1;
	VEC_EACH(line, &lines)
		buf_format(content, "%s\n", *line);
	return check(buf_str(content), err);
}

static void drop_file(struct agent_files *files, const char *path)
{
	VEC_EACH(file, files) {
		if (!str_eq(file->path, path))
			continue;
		free(file->path);
		free(file->content);
		*file = files->items[--files->len];
		return;
	}
}

static int read_files(const cJSON *value, check_fn *check, void *field, struct error *err)
{
	struct agent_files *files = field;

	if (!cJSON_IsObject(value))
		return err_set(err, "must be an object in braces, not %s", json_kind(value));
	for (const cJSON *item = value->child; item; item = item->next) {
		auto_buf content = { 0 };

		if (!str_starts(item->string, "/etc/") || !is_plain_path(item->string + 4))
			return refuse(item->string, "a path below /etc, without '.' or '..'", err);
		drop_file(files, item->string);
		if (cJSON_IsNull(item))
			continue;
		if (read_content(item, check, &content, err) < 0)
			return -1;
		*VEC_PUSH(files) =
			(struct agent_file){ str_dup(item->string), buf_steal(&content) };
	}
	return 0;
}

static void release_list(void *field)
{
	strv_free(field);
}

static void release_files(void *field)
{
	struct agent_files *files = field;

	VEC_EACH(file, files) {
		free(file->path);
		free(file->content);
	}
	free(files->items);
}

static const struct preset_type one_text = { read_text, mem_free_at };
static const struct preset_type list = { read_list, release_list };
static const struct preset_type text_or_list = { read_text_or_list, release_list };
static const struct preset_type flag = { read_flag, NULL };
static const struct preset_type variables = { read_variables, release_list };
static const struct preset_type generated = { read_files, release_files };

#define AT(member) offsetof(struct agent_preset, member)

const struct preset_field preset_fields[] = {
	{ "api.args", &list, agent_check_placeholders, AT(api.args) },
	{ "api.domains", &list, check_domain, AT(api.domains) },
	{ "api.env", &variables, agent_check_placeholders, AT(api.env) },
	{ "api.header", &one_text, check_header, AT(api.header) },
	{ "api.keyEnv", &one_text, check_variable, AT(api.key_env) },
	{ "api.keyFrom", &list, check_variable, AT(api.key_from) },
	{ "api.kindFrom", &one_text, check_variable, AT(api.kind_from) },
	{ "api.kinds", &variables, check_header, AT(api.kinds) },
	{ "api.pass", &list, check_variable, AT(api.pass) },
	{ "api.url", &one_text, check_url, AT(api.url) },
	{ "api.urlEnv", &one_text, check_variable, AT(api.url_env) },
	{ "api.urlFrom", &text_or_list, check_variable, AT(api.url_from) },
	{ "atPrompt", &list, check_line, AT(at_prompt) },
	{ "command", &list, agent_check_placeholders, AT(command) },
	{ "confined.args", &list, agent_check_placeholders, AT(confined_args) },
	{ "confined.env", &variables, agent_check_placeholders, AT(confined_env) },
	{ "confined.headless", &list, agent_check_placeholders, AT(confined_headless) },
	{ "domains", &list, check_domain, AT(domains) },
	{ "env", &variables, agent_check_placeholders, AT(env) },
	{ "files", &generated, agent_check_placeholders, AT(files) },
	{ "headless", &list, agent_check_placeholders, AT(headless) },
	{ "headlessPrompt", &list, agent_check_placeholders, AT(headless_prompt) },
	{ "install", &one_text, check_line, AT(install) },
	{ "interactive", &list, agent_check_placeholders, AT(interactive) },
	{ "login.command", &list, agent_check_placeholders, AT(login) },
	{ "login.copy", &flag, NULL, AT(login_is_copied) },
	{ "login.files", &list, check_relative, AT(login_files) },
	{ "login.power", &one_text, check_line, AT(login_power) },
	{ "prompt", &list, agent_check_placeholders, AT(prompt) },
	{ "resume", &list, agent_check_placeholders, AT(resume) },
	{ "resumeTypesPrompt", &flag, NULL, AT(resume_types_prompt) },
	{ "start", &list, agent_check_placeholders, AT(start) },
	{ "state.copy", &list, check_relative, AT(state_copy) },
	{ "state.copyHome", &list, check_relative, AT(home_copy) },
	{ "state.dir", &one_text, check_relative, AT(state_dir) },
	{ "state.env", &one_text, check_variable, AT(state_env) },
	{ "state.envDir", &one_text, check_relative, AT(state_env_dir) },
	{ "state.leftOut", &list, check_relative, AT(left_out) },
	{ 0 },
};

enum { AGENT_NAME_MAX = 64 };

static int read_field(const char *name, const cJSON *value, struct agent_preset *preset,
		      struct error *err)
{
	auto_free char *shown = text_printable(name);
	auto_strv known = { 0 };

	for (const struct preset_field *field = preset_fields; field->name; field++) {
		strv_add(&known, field->name);
		if (!str_eq(field->name, name))
			continue;
		if (field->type->read(value, field->check, (char *)preset + field->offset, err) < 0)
			return err_wrap(err, "%s", name);
		return 0;
	}
	const char *nearest = text_nearest(name, strv_argv(&known));
	auto_free char *all = strv_join(&known, ", ");
	error_set(err, ERROR_FAILURE, "unknown key '%s'", shown);
	return nearest ? err_hint(err, "Did you mean '%s'?", nearest)
		       : err_hint(err, "The known keys are: %s", all);
}

/* NOLINTNEXTLINE(misc-no-recursion): groups hold no groups */
static int read_group(const char *group, const cJSON *object, struct agent_preset *preset,
		      const cJSON **culprit, struct error *err)
{
	if (!cJSON_IsObject(object))
		return err_set(err, "must be an object in braces, not %s", json_kind(object));
	for (const cJSON *value = object->child; value; value = value->next) {
		auto_free char *name =
			str_format("%s%s%s", group, *group ? "." : "", value->string);

		*culprit = value;
		if ((str_in(name, ARGV("api", "confined", "login", "state"))
			     ? read_group(name, value, preset, culprit, err)
			     : read_field(name, value, preset, err)) < 0)
			return -1;
	}
	return 0;
}

static const struct builtin_preset *find_builtin(const char *name)
{
	for (const struct builtin_preset *builtin = builtin_presets; builtin->name; builtin++)
		if (str_eq(builtin->name, name))
			return builtin;
	return NULL;
}

static int read_builtin(struct agent_preset *preset, struct error *err)
{
	const struct builtin_preset *builtin = find_builtin(preset->name);
	auto_json cJSON *json = NULL;
	const cJSON *culprit = NULL;

	if (builtin && (json_parse(builtin->json, strlen(builtin->json), &json, err) < 0 ||
			read_group("", json, preset, &culprit, err) < 0))
		return err_wrap(err, "the built-in preset '%s'", preset->name);
	return 0;
}

/* It names a folder in the store. */
static int check_name(const char *name, struct error *err)
{
	bool plain = isalnum((unsigned char)*name) && strlen(name) <= AGENT_NAME_MAX;

	for (const char *at = name; *at; at++)
		plain = plain && (isalnum((unsigned char)*at) || strchr("_-", *at));
	if (plain)
		return 0;
	return err_set(err, "an agent's name has up to %d ASCII letters, digits, '_' and '-'",
		       AGENT_NAME_MAX);
}

static int check_whole(const struct agent_preset *preset, struct error *err)
{
	const struct agent_api *api = &preset->api;

	if (!preset->command.len || !*preset->command.items[0])
		return err_set(err, "needs a command, such as \"command\": [\"my-agent\"]");
	if ((preset->prompt.len && !agent_mentions(&preset->prompt, "${prompt}")) ||
	    (preset->headless_prompt.len && !agent_mentions(&preset->headless_prompt, "${prompt}")))
		return err_set(err, "the arguments for a prompt must hold ${prompt}");
	if (api->key_from.len && (!api->header || !api->url || !api->key_env))
		return err_set(err, "api.keyFrom needs api.keyEnv, api.header and api.url");
	if ((preset->state_copy.len || preset->login_files.len) && !preset->state_dir)
		return err_set(err, "state.copy and login.files need state.dir");
	return 0;
}

int agent_preset_read(const char *name, const cJSON *json, struct agent_preset *preset,
		      const cJSON **culprit, struct error *err)
{
	*culprit = json;
	preset->name = str_dup(name);
	if (check_name(name, err) < 0 || read_builtin(preset, err) < 0 ||
	    (json && read_group("", json, preset, culprit, err) < 0))
		return -1;
	*culprit = json;
	return check_whole(preset, err);
}

void agent_preset_names(const cJSON *own, struct strv *names)
{
	for (const struct builtin_preset *builtin = builtin_presets; builtin->name; builtin++)
		strv_add(names, builtin->name);
	for (const cJSON *entry = own ? own->child : NULL; entry; entry = entry->next)
		strv_add(names, entry->string);
	strv_sort(names);
}

int agent_preset_find(const cJSON *own, const char *name, struct agent_preset *preset,
		      struct error *err)
{
	const cJSON *culprit = NULL;
	auto_strv names = { 0 };

	if (find_builtin(name) || json_get(own, name))
		return agent_preset_read(name, json_get(own, name), preset, &culprit, err);
	agent_preset_names(own, &names);
	auto_free char *shown = text_printable(name);
	auto_free char *known = strv_join(&names, ", ");
	error_set(err, ERROR_USAGE, "there is no agent called '%s'", shown);
	const char *nearest = text_nearest(name, strv_argv(&names));
	if (nearest)
		error_append(err, "Did you mean '%s'?", nearest);
	return err_hint(err, "Choose one of %s, or describe it in the setting `agents`.", known);
}

void agent_preset_free(struct agent_preset *preset)
{
	for (const struct preset_field *field = preset_fields; field->name; field++)
		if (field->type->release)
			field->type->release((char *)preset + field->offset);
	free(preset->name);
	*preset = (struct agent_preset){ 0 };
}
