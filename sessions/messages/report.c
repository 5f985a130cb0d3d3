#include "sessions/messages/report.h"

#include <string.h>

#include "base/json.h"
#include "base/str.h"
#include "sessions/messages/dialog.h"
#include "sessions/presets/record.h"

#define OF_TOOL "tool"

enum field { FIELD_STATUS, FIELD_CONVERSATION, FIELD_QUESTION, FIELD_OF_TOOL };

int hook_parse_status(const char *word, enum status *status, struct error *err)
{
	for (*status = 0; status_names[*status]; (*status)++)
		if (status_protects(*status) && str_eq(word, status_names[*status]))
			return 0;
	return err_usage(err, "'%s' cannot be reported: use running, needs_input or active",
			 str_or(word, ""));
}

static const char *first_string(const cJSON *object, const char *const *keys)
{
	while (keys[1] && !json_get_string(object, *keys))
		keys++;
	return json_get_string(object, *keys);
}

static char *find_question(const cJSON *hook)
{
	const cJSON *input = json_get_object(hook, "tool_input");
	const cJSON *questions = json_get_array(input, "questions");
	const char *asked = str_or(json_get_string(questions ? questions->child : NULL, "question"),
				   first_string(hook, ARGV("question", "message")));
	/* Gemini CLI's message names the tool, and not what it would do. */
	const char *detail =
		first_string(json_get_object(hook, "details"), ARGV("command", "filePath"));
	const char *tool = json_get_string(hook, "tool_name");
	const char *target = first_string(input, ARGV("command", "file_path", "url"));
	auto_free char *use = str_format("Allow %s%s%s", str_or(tool, ""), target ? ": " : "?",
					 str_or(target, ""));

	if (detail) {
		str_take(&use, str_format("Allow: %s", detail));
		return dialog_tidy(use);
	}
	return dialog_tidy(str_or(asked, tool ? use : ""));
}

void agent_report_read(struct agent_report *report, const char *input, size_t len)
{
	auto_json cJSON *hook = NULL;

	if (json_parse(input, len, &hook, NULL) < 0 || !cJSON_IsObject(hook)) {
		report->question = strchr("{[", *input) ? NULL : dialog_tidy(input);
		return;
	}
	for (const char *const *key = ARGV("session_id", "thread-id", "thread_id", "sessionId");
	     *key && !report->conversation; key++)
		if (agent_conversation_is_valid(str_or(json_get_string(hook, *key), "")))
			report->conversation = str_dup(json_get_string(hook, *key));
	report->question = find_question(hook);
	report->is_of_tool = json_get(hook, "tool_name");
}

void agent_report_encode(const struct agent_report *report, struct strv *fields)
{
	strv_add_all(fields, ARGV(status_names[report->status], str_or(report->conversation, ""),
				  str_or(report->question, ""), report->is_of_tool ? OF_TOOL : ""));
}

int agent_report_parse(const char *const *fields, struct agent_report *report, struct error *err)
{
	const char *given[FIELD_OF_TOOL + 1] = { 0 };

	for (size_t i = 0; i < ARRAY_LEN(given) && fields[i]; i++)
		given[i] = fields[i];
	if (hook_parse_status(given[FIELD_STATUS], &report->status, err) < 0)
		return -1;
	report->conversation = str_dup(str_or(given[FIELD_CONVERSATION], NULL));
	if (report->conversation && !agent_conversation_is_valid(report->conversation))
		return err_set(err, "the conversation's id is malformed");
	report->question = dialog_tidy(str_or(given[FIELD_QUESTION], ""));
	report->is_of_tool = str_eq(given[FIELD_OF_TOOL], OF_TOOL);
	return 0;
}

void agent_report_free(struct agent_report *report)
{
	free(report->conversation);
	free(report->question);
}
