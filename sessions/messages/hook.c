#include "sessions/messages/hook.h"

#include "base/json.h"
#include "base/str.h"
#include "sessions/presets/record.h"

int hook_parse_status(const char *word, enum status *status, struct error *err)
{
	for (*status = 0; status_names[*status]; (*status)++)
		if (status_protects(*status) && str_eq(word, status_names[*status]))
			return 0;
	return err_usage(err, "'%s' cannot be reported: use running, needs_input or active",
			 str_or(word, ""));
}

char *hook_find_conversation(const char *json, size_t len)
{
	static const char *const keys[] = { "session_id", "thread-id", "thread_id", "sessionId" };
	auto_json cJSON *root = NULL;

	if (json_parse(json, len, &root, NULL) < 0 || !cJSON_IsObject(root))
		return NULL;
	for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
		const char *id = json_get_string(root, keys[i]);

		if (id && agent_conversation_is_valid(id))
			return str_dup(id);
	}
	return NULL;
}
