#include "sessions/agents/transcript_provider.h"

#include <string.h>

#include "base/str.h"

#define KEY "\"model_provider"

/*
 * The next provider's name from `from` on, as written between its quotes, or NULL. What was said
 * in the conversation cannot match, since quotes within a JSON string are escaped.
 */
static const char *next_name(const struct buf *content, const char *from, size_t *len)
{
	const char *end = content->data + content->len;

	while ((from = memmem(from, (size_t)(end - from), KEY, strlen(KEY)))) {
		from += strlen(KEY);
		const char *name = str_after(str_or(str_after(from, "_id"), from), "\":\"");

		*len = name ? strcspn(name, "\"\\\n") : 0;
		if (name && name[*len] == '"')
			return name;
	}
	return NULL;
}

char *provider_of_transcript(const struct buf *content)
{
	size_t len = 0;
	const char *name = content->len ? next_name(content, content->data, &len) : NULL;

	return name ? str_ndup(name, len) : str_dup(PROVIDER_DEFAULT);
}

/* The string that a line assigns to model_provider, cut out in place, or NULL. */
static char *assigned_name(char *line)
{
	const char *key = str_next(&line, '=');

	if (!line || !key || !str_starts(key, "model_provider") ||
	    key[strlen("model_provider") + strspn(key + strlen("model_provider"), " \t")])
		return NULL;
	line = str_trim(line);
	char *end = *line == '"' || *line == '\'' ? strchr(line + 1, *line) : NULL;
	if (!end)
		return NULL;
	*end = '\0';
	return strpbrk(line + 1, "\"\\") ? NULL : line + 1;
}

char *provider_of_config(const char *toml)
{
	auto_free char *copy = str_dup(toml);
	char *cursor = copy;

	for (char *line; (line = str_next(&cursor, '\n'));) {
		line = str_trim(line);
		if (*line == '[')
			break;
		const char *name = assigned_name(line);
		if (name)
			return str_dup(name);
	}
	return str_dup(PROVIDER_DEFAULT);
}

void provider_exchange(const struct buf *content, const char *provider, struct buf *out)
{
	const char *from = content->data;
	size_t len = 0;

	if (!content->len)
		return;
	for (const char *name; (name = next_name(content, from, &len)); from = name + len) {
		buf_add(out, from, (size_t)(name - from));
		buf_add_str(out, provider);
	}
	buf_add(out, from, content->len - (size_t)(from - content->data));
}
