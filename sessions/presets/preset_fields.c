#include "sessions/presets/preset_fields.h"

#include <ctype.h>
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "base/text.h"
#include "base/url.h"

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
	{ "api.url", &one_text, check_url, AT(api.url) },
	{ "api.urlEnv", &one_text, check_variable, AT(api.url_env) },
	{ "api.urlFrom", &one_text, check_variable, AT(api.url_from) },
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
	{ "login.files", &list, check_relative, AT(login_files) },
	{ "prompt", &list, agent_check_placeholders, AT(prompt) },
	{ "resume", &list, agent_check_placeholders, AT(resume) },
	{ "start", &list, agent_check_placeholders, AT(start) },
	{ "state.copy", &list, check_relative, AT(state_copy) },
	{ "state.copyHome", &list, check_relative, AT(home_copy) },
	{ "state.dir", &one_text, check_relative, AT(state_dir) },
	{ "state.env", &one_text, check_variable, AT(state_env) },
	{ "state.envDir", &one_text, check_relative, AT(state_env_dir) },
	{ 0 },
};
