#include "sessions/agents/transcript.h"

#include <ctype.h>
#include <string.h>

#include "base/json.h"
#include "base/str.h"
#include "base/strv.h"
#include "base/text.h"

enum {
	FOLDER_KEY_LIMIT = 200
};

static const struct transcript_format formats[] = {
	{
		.agent = "claude",
		.variable = "CLAUDE_CONFIG_DIR",
		.state = ".claude",
		.layout = TRANSCRIPT_BY_FOLDER,
		.folders = ARGV("projects"),
		.pid_folder = "sessions",
	},
	{
		.agent = "codex",
		.variable = "CODEX_HOME",
		.state = ".codex",
		.layout = TRANSCRIPT_BY_DATE,
		.folders = ARGV("sessions", "archived_sessions"),
		.names_provider = true,
	},
};

const struct transcript_format *transcript_format_of(const char *agent, struct error *err)
{
	for (size_t i = 0; i < ARRAY_LEN(formats); i++)
		if (str_eq(formats[i].agent, agent))
			return &formats[i];
	error_set(err, ERROR_FAILURE,
		  "only conversations of claude and codex can be moved, not those of '%s'", agent);
	return NULL;
}

bool transcript_id_is_valid(const char *id)
{
	for (const char *shape = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx"; *shape; shape++, id++)
		if (!*id || !strchr(*shape == 'x' ? "0123456789abcdef" : "-", *id))
			return false;
	return !*id;
}

int transcript_parse_spec(const char *spec, const struct transcript_format **format, char **id,
			  struct error *err)
{
	const char *colon = strchr(spec, ':');

	if (!colon || colon == spec)
		return err_usage(err, "'%s' is not AGENT:ID: write codex:ID or claude:ID", spec);
	auto_free char *agent = str_ndup(spec, (size_t)(colon - spec));
	auto_free char *lower = str_format("%s", colon + 1);
	for (char *c = lower; *c; c++)
		*c = (char)tolower((unsigned char)*c);
	*format = transcript_format_of(agent, err);
	if (!*format)
		return -1;
	if (!transcript_id_is_valid(lower))
		return err_usage(err,
				 "'%s' is not a conversation's id: give the UUID that /status "
				 "shows in %s",
				 colon + 1, agent);
	*id = STEAL(lower);
	return 0;
}

bool transcript_is_named(const struct transcript_format *format, const char *name, const char *id)
{
	const char *start = strstr(name, id);

	if (!start || !str_in(start + strlen(id), ARGV(".jsonl", ".jsonl.zst")))
		return false;
	return format->layout == TRANSCRIPT_BY_DATE ? str_starts(name, "rollout-") : start == name;
}

/*
 * Claude Code's own key differs for a very long or non-ASCII path. That only keeps the conversation
 * out of its picker: given an id, it looks in every folder.
 */
static char *folder_key(const char *folder)
{
	char *key = str_ndup(folder, strnlen(folder, FOLDER_KEY_LIMIT));

	for (char *c = key; *c; c++)
		if (!isascii(*c) || !isalnum((unsigned char)*c))
			*c = '-';
	return key;
}

char *transcript_path(const struct transcript_format *format, const char *id, const char *folder,
		      time_t when)
{
	char dated[sizeof("YYYY/MM/DD/rollout-YYYY-MM-DDTHH-MM-SS")] = "";
	struct tm parts = { 0 };

	if (format->layout == TRANSCRIPT_BY_FOLDER) {
		auto_free char *key = folder_key(folder);

		return str_format("%s/%s/%s.jsonl", format->folders[0], key, id);
	}
	gmtime_r(&when, &parts);
	strftime(dated, sizeof(dated), "%Y/%m/%d/rollout-%Y-%m-%dT%H-%M-%S", &parts);
	return str_format("%s/%s-%s.jsonl", format->folders[0], dated, id);
}

int transcript_check(const struct transcript_format *format, const char *id,
		     const struct buf *content, struct error *err)
{
	const char *end = content->len ? memchr(content->data, '\n', content->len) : NULL;
	auto_json cJSON *first = NULL;

	if (!end)
		return err_set(err, "it holds no whole record");
	if (format->layout != TRANSCRIPT_BY_DATE)
		return 0;
	/* Codex indexes a file by the id inside, so a false one would hide another conversation. */
	if (json_parse(content->data, (size_t)(end - content->data), &first, err) < 0)
		return -1;
	if (!str_eq(json_get_string(first, "type"), "session_meta") ||
	    !str_eq(json_get_string(json_get_object(first, "payload"), "id"), id))
		return err_set(err, "its first record does not name the conversation %s", id);
	return 0;
}

bool transcript_contains(const struct buf *longer, const struct buf *shorter)
{
	return shorter->len <= longer->len &&
	       (!shorter->len || memcmp(longer->data, shorter->data, shorter->len) == 0);
}

/*
 * A transcript records the folder and the permissions of its last turn, and a plain resume takes
 * them up again. Inside our sandbox those were "anything goes", so the command sets them all.
 */
char *transcript_resume_command(const struct transcript_format *format, const char *id,
				const char *folder)
{
	auto_free char *word = text_shell_word(folder);

	if (format->layout == TRANSCRIPT_BY_FOLDER)
		return str_format("cd %s && %s --permission-mode default --resume %s", word,
				  format->agent, id);
	return str_format(
		"%s resume --cd %s --sandbox workspace-write --ask-for-approval on-request %s",
		format->agent, word, id);
}
