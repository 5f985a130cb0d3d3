#include "sessions/agents/home_settings.h"

#include <string.h>

#include "base/fs.h"
#include "base/json_parse.h"
#include "base/str.h"
#include "sessions/agents/home_filter.h"

enum {
	MAX_SETTINGS_BYTES = 32 * 1024 * 1024 /* some agents keep their history in the same file */
};

/* As the agents spell them. A list of what to leave out would miss the next kind of hook. */
static const char *const kept_keys[] = {
	"model",
	"small_model",
	"weak-model",
	"editor-model",
	"model_reasoning_effort",
	"effortLevel",
	"reasoning-effort",
	"mcpServers",
	"mcp_servers",
	"mcp",
	"instructions",
	"context.fileName",
	"outputStyle",
	"developer_instructions",
	"theme",
	"ui.theme",
	NULL,
};

static bool is_json(const char *path)
{
	return str_ends(path, ".json") || str_ends(path, ".jsonc");
}

bool home_is_settings(const char *path)
{
	return is_json(path) || str_ends(path, ".toml") || str_ends(path, ".yml") ||
	       str_ends(path, ".yaml");
}

static int filter_json(const struct buf *text, const struct strv *keys, struct buf *out,
		       struct strv *dropped, struct error *err)
{
	AUTO(json_document) document = { 0 };

	if (json_parse_relaxed(text->data, text->len, &document, err) < 0)
		return -1;
	auto_json cJSON *kept = home_filter_json(document.root, keys, dropped);
	auto_free char *line = json_print(kept);
	buf_format(out, "%s\n", line);
	return 0;
}

/* Only a key of the top level with its value on the same line. */
static void filter_yaml(char *text, const struct strv *keys, struct buf *out)
{
	for (char *line; (line = str_next(&text, '\n'));) {
		const char *key = str_next(&line, ':');
		const char *value = line ? str_trim(line) : "";

		if (key && strv_has(keys, key) && !strchr("{[|>&*#", *value))
			buf_format(out, "%s: %s\n", key, value);
	}
}

int home_settings_read(const char *path, struct buf *out, struct strv *dropped, struct error *err)
{
	auto_strv keys = { 0 };
	auto_buf text = { 0 };

	if (!fs_exists(AT_FDCWD, path))
		return 0;
	if (fs_read(AT_FDCWD, path, MAX_SETTINGS_BYTES, &text, err) < 0)
		return -1;
	if (!text.len)
		return 0;
	strv_add_all(&keys, kept_keys);
	if (is_json(path))
		return filter_json(&text, &keys, out, dropped, err);
	if (str_ends(path, ".toml"))
		return home_filter_toml(text.data, &keys, out, dropped, err);
	filter_yaml(text.data, &keys, out);
	return 0;
}
