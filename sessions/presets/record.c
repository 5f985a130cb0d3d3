#include "sessions/presets/record.h"

#include <ctype.h>
#include <string.h>

#include "base/argv_encode.h"
#include "base/fs.h"
#include "base/json.h"
#include "base/path.h"
#include "base/str.h"
#include "base/text.h"

#define RECORD "agent.json"

enum { RECORD_LIMIT = 16 * 1024 * 1024 };

bool agent_conversation_is_valid(const char *id)
{
	for (const char *at = id; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("-_.", *at))
			return false;
	return isalnum((unsigned char)*id) && strlen(id) <= AGENT_CONVERSATION_MAX;
}

/* JSON holds only UTF-8, so other bytes are kept beside it: the prompt, and then the arguments. */
static void add_bytes(cJSON *json, const struct agent_record *record)
{
	auto_strv words = { 0 };

	strv_add(&words, str_or(record->prompt, ""));
	strv_add_all(&words, strv_argv(&record->args));
	auto_free char *all = strv_join(&words, " ");
	auto_free char *valid = text_valid_utf8(all);
	auto_free char *encoded = str_eq(all, valid) ? NULL : argv_encode(strv_argv(&words));
	if (encoded)
		json_add_string(json, "bytes", encoded);
}

static bool take_bytes(const char *encoded, struct agent_record *record)
{
	auto_strv pieces = { 0 };
	auto_strv words = { 0 };

	strv_split(&pieces, encoded, ' ');
	if (argv_decode(strv_argv(&pieces), &words, NULL) < 0 || !words.len)
		return false;
	str_set(&record->prompt, str_or(*words.items, NULL));
	strv_free(&record->args);
	strv_add_all(&record->args, strv_argv(&words) + 1);
	return true;
}

static bool from_json(const cJSON *json, struct agent_record *record)
{
	const cJSON *args = json_get_array(json, "args");
	const char *bytes = json_get_string(json, "bytes");

	record->agent = str_dup(json_get_string(json, "agent"));
	record->conversation = str_dup(json_get_string(json, "conversation"));
	record->prompt = str_dup(json_get_string(json, "prompt"));
	json_get_bool(json, "started", &record->started);
	json_get_bool(json, "headless", &record->headless);
	for (const cJSON *arg = args ? args->child : NULL; arg; arg = arg->next) {
		if (!cJSON_IsString(arg))
			return false;
		strv_add(&record->args, arg->valuestring);
	}
	return record->agent && (!bytes || take_bytes(bytes, record)) &&
	       (!record->conversation || agent_conversation_is_valid(record->conversation));
}

int agent_record_load(const char *dir, struct agent_record *record, struct error *err)
{
	auto_free char *path = path_join(dir, RECORD);
	auto_json cJSON *json = NULL;
	auto_buf text = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, RECORD_LIMIT, &text, err) < 0)
		return -1;
	if (json_parse(buf_str(&text), text.len, &json, NULL) == 0 && from_json(json, record))
		return 0;
	error_set(err, ERROR_FAILURE, "'%s' is damaged", path);
	return err_hint(err, "Delete it, and name the agent again with `sessions run --agent`.");
}

int agent_record_save(const char *dir, const struct agent_record *record, struct error *err)
{
	auto_free char *path = path_join(dir, RECORD);
	auto_json cJSON *json = json_object();

	json_add_string(json, "agent", record->agent);
	json_add_string(json, "conversation", record->conversation);
	json_add_bool(json, "started", record->started);
	json_add_bool(json, "headless", record->headless);
	json_add_string(json, "prompt", record->prompt);
	json_add_strings(json, "args", &record->args);
	add_bytes(json, record);
	auto_free char *text = json_print(json);
	return fs_replace(AT_FDCWD, path, text, strlen(text), 0600, err);
}

int agent_record_set_conversation(const char *dir, const char *id, struct error *err)
{
	AUTO(agent_record) record = { 0 };

	if (!agent_conversation_is_valid(id))
		return err_set(err, "that is not the id of a conversation");
	if (agent_record_load(dir, &record, err) < 0)
		return -1;
	if (!record.agent || (record.started && str_eq(record.conversation, id)))
		return 0;
	str_set(&record.conversation, id);
	record.started = true;
	return agent_record_save(dir, &record, err);
}

void agent_record_free(struct agent_record *record)
{
	free(record->agent);
	free(record->conversation);
	free(record->prompt);
	strv_free(&record->args);
	*record = (struct agent_record){ 0 };
}
