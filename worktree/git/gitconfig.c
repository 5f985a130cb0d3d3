#include "worktree/git/gitconfig.h"

#include <fnmatch.h>
#include <string.h>

#include "base/fs.h"
#include "base/str.h"

enum { CONFIG_LIMIT = 1024 * 1024 };

/* Patterns. Signing, credential helpers and `url.*` stay out: they need keys or hold secrets. */
static const char *const copied_keys[] = {
	"user.name",
	"user.email",
	"author.*",
	"committer.*",
	"alias.*",
	/* How files are written and read. */
	"core.autocrlf",
	"core.eol",
	"core.safecrlf",
	"core.whitespace",
	"core.quotepath",
	"core.checkroundtripencoding",
	"core.commentchar",
	"core.sparsecheckout",
	"core.sparsecheckoutcone",
	"filter.*",
	"i18n.*",
	"lfs.repositoryformatversion",
	/* The repository's form. */
	"extensions.objectformat",
	"extensions.partialclone",
	"remote.*.fetch",
	"remote.*.promisor",
	"remote.*.partialclonefilter",
	"branch.*.remote",
	"branch.*.merge",
	/* Habits. */
	"init.defaultbranch",
	"pull.rebase",
	"pull.ff",
	"push.default",
	"merge.conflictstyle",
	"merge.ff",
	"rebase.autosquash",
	"rebase.autostash",
	"rerere.*",
	"diff.algorithm",
};

void git_settings_add(struct git_settings *settings, const char *key, const char *value)
{
	*VEC_PUSH(settings) = (struct git_setting){ str_dup(key), str_dup(value) };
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

static bool is_copied(const struct git_setting *setting)
{
	/* Hooks from a folder in the tree run inside as they do outside; others are copied. */
	if (str_eq(setting->key, "core.hookspath"))
		return !strchr("/~", setting->value[0]);
	for (size_t i = 0; i < ARRAY_LEN(copied_keys); i++)
		if (fnmatch(copied_keys[i], setting->key, 0) == 0)
			return true;
	return false;
}

void gitconfig_for_session(const struct git_settings *host, struct buf *file)
{
	bool extended = git_settings_get(host, "extensions.objectformat") ||
			git_settings_get(host, "extensions.partialclone");

	gitconfig_format(file, "core.repositoryformatversion", extended ? "1" : "0");
	gitconfig_format(file, "core.bare", "false");
	gitconfig_format(file, "core.logallrefupdates", "true");
	/* A gc in the background would be killed with the sandbox, and leave its locks. */
	gitconfig_format(file, "gc.autodetach", "false");
	gitconfig_format(file, "maintenance.autodetach", "false");
	/* By default a power cut can empty the last commit's objects and refs, and the index. */
	gitconfig_format(file, "core.fsync", "committed,index");
	gitconfig_format(file, "core.fsyncmethod", "batch");
	VEC_EACH(setting, host) {
		if (str_starts(setting->key, "remote.sandbox-"))
			continue;
		if (fnmatch("remote.*.url", setting->key, 0) == 0 ||
		    fnmatch("remote.*.pushurl", setting->key, 0) == 0 ||
		    fnmatch("branch.*.remote", setting->key, 0) == 0) {
			auto_free char *url = gitconfig_public_url(setting->value);

			gitconfig_format(file, setting->key, url);
		} else if (is_copied(setting)) {
			gitconfig_format(file, setting->key, setting->value);
		}
	}
}
