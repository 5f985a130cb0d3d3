#include "worktree/git/gitconfig.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"

enum { CONFIG_LIMIT = 1024 * 1024 };

void git_settings_add(struct git_settings *settings, const char *key, const char *value)
{
	*VEC_PUSH(settings) = (struct git_setting){ str_dup(key), str_dup(value), false };
}

int git_settings_read(const struct git *git, struct git_settings *settings, struct error *err)
{
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(git, err, .args = ARGV("config", "--list", "--show-scope", "-z"), .out = &out) <
	    0)
		return -1;
	for (const char *scope; (scope = buf_next_record(&out, &offset));) {
		char *entry = buf_next_record(&out, &offset);

		/* The command scope holds what we ourselves override. */
		if (!entry || str_eq(scope, "command"))
			continue;
		bool has_value = strchr(entry, '\n');
		const char *key = str_next(&entry, '\n');
		git_settings_add(settings, key, has_value ? entry : "true");
		settings->items[settings->len - 1].global = str_eq(scope, "global");
	}
	return 0;
}

const char *git_settings_get(const struct git_settings *settings, const char *key)
{
	const char *value = NULL;

	VEC_EACH(setting, settings)
		if (str_eq(setting->key, key))
			value = setting->value;
	return value;
}

bool git_setting_is_true(const char *value)
{
	for (const char *const *no = ARGV("", "false", "no", "off", "0"); value && *no; no++)
		if (strcasecmp(value, *no) == 0)
			return false;
	return value != NULL;
}

void git_settings_free(struct git_settings *settings)
{
	VEC_EACH(setting, settings) {
		free(setting->key);
		free(setting->value);
	}
	VEC_FREE(settings);
}

/* Only a subsection's name can be spelt with a backslash, and no name spans lines. */
static bool line_may_name(const char *line, const char *word)
{
	/* With these, settings come from other files too. */
	return strcasestr(line, word) || strcasestr(line, "include") ||
	       strcasestr(line, "worktreeconfig") || (strchr(line, '[') && strchr(line, '\\'));
}

bool gitconfig_may_name(const char *git_dir, const char *word)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, git_dir, NULL);
	auto_buf text = { 0 };

	if (dir < 0 || fs_exists(dir, "commondir") ||
	    fs_read_beneath(dir, "config", CONFIG_LIMIT, &text, NULL) < 0 ||
	    strlen(buf_str(&text)) != text.len)
		return true;
	char *cursor = text.data;
	for (const char *line; (line = str_next(&cursor, '\n'));)
		if (line_may_name(line, word))
			return true;
	return false;
}

void gitconfig_quote(struct buf *file, const char *text, size_t len)
{
	buf_add_char(file, '"');
	for (size_t i = 0; i < len; i++) {
		if (strchr("\"\\\n", text[i]))
			buf_add_char(file, '\\');
		buf_add(file, text[i] == '\n' ? "n" : &text[i], 1);
	}
	buf_add_char(file, '"');
}

void gitconfig_format(struct buf *file, const char *key, const char *value)
{
	const char *first = strchr(key, '.');
	const char *last = strrchr(key, '.');

	if (!first || !last)
		return;
	buf_format(file, "[%.*s", (int)(first - key), key);
	if (last > first) {
		buf_add_char(file, ' ');
		gitconfig_quote(file, first + 1, (size_t)(last - first - 1));
	}
	buf_format(file, "]\n\t%s = ", last + 1);
	gitconfig_quote(file, value, strlen(value));
	buf_add_char(file, '\n');
}

char *gitconfig_public_url(const char *url)
{
	const char *separator = strstr(url, "://");

	if (!separator)
		return str_dup(url);
	const char *authority = separator + strlen("://");
	const char *at = memrchr(authority, '@', strcspn(authority, "/"));
	const char *host = at ? at + 1 : authority;
	/* Over ssh the user is an account's name; elsewhere it is often the token itself. */
	size_t user = at && memmem(url, (size_t)(separator - url), "ssh", 3)
			      ? strcspn(authority, ":@")
			      : 0;
	return str_format("%.*s%.*s%s%.*s", (int)(authority - url), url, (int)user, authority,
			  user ? "@" : "", (int)strcspn(host, "?#"), host);
}
