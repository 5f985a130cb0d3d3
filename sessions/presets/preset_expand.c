/* The placeholders in a preset's texts. */
#include <string.h>

#include "base/buf.h"
#include "base/str.h"
#include "sessions/presets/preset.h"

static const struct placeholder {
	const char *text;
	size_t offset;
} placeholders[] = {
	{ "${prompt}", offsetof(struct agent_values, prompt) },
	{ "${conversation}", offsetof(struct agent_values, conversation) },
	{ "${tree}", offsetof(struct agent_values, tree) },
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

int agent_check_placeholders(const char *text, struct error *err)
{
	for (const char *at = strstr(text, "${"); at; at = strstr(at + 1, "${")) {
		size_t len = strspn(at + 2, "abcdefghijklmnopqrstuvwxyz");

		if (!len || at[len + 2] != '}' || placeholder_at(at))
			continue;
		error_set(err, ERROR_FAILURE, "'%.*s' is not a placeholder", (int)len + 3, at);
		return err_hint(err, "They are ${prompt}, ${conversation}, ${tree}, ${home}, "
				     "${state} and ${api}");
	}
	return 0;
}
