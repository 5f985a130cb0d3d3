#include "worktree/checkout/convert.h"

#include <string.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "worktree/checkout/blobs.h"
#include "worktree/git/gitconfig.h"

#define ATTRIBUTES ".gitattributes"
#define NO "false", "no", "off", "0", ""

enum { ATTRIBUTES_LIMIT = 1024 * 1024 };

static bool is_plain(const char *value, const char *const *plain)
{
	return !value || str_in(value, plain);
}

static enum convert_need need_of_settings(const struct git_settings *settings)
{
	enum convert_need need = CONVERT_NONE;

	if (!is_plain(git_settings_get(settings, "core.autocrlf"), ARGV(NO, "input")) ||
	    !is_plain(git_settings_get(settings, "core.eol"), ARGV("lf", "native")) ||
	    !is_plain(git_settings_get(settings, "core.sparsecheckout"), ARGV(NO)))
		return CONVERT_ALL;
	/* These are not copied to a session, so a value that loses on the host may win there. */
	VEC_EACH(setting, settings) {
		if ((str_eq(setting->key, "core.symlinks") && !str_eq(setting->value, "true")) ||
		    (str_eq(setting->key, "core.ignorestat") &&
		     !str_in(setting->value, ARGV(NO))) ||
		    str_eq(setting->key, "attr.tree"))
			return CONVERT_ALL;
		/* Git's answers do not tell a filter of this name from none. */
		if (str_starts(setting->key, "filter.unset."))
			return CONVERT_ALL;
		if (str_eq(setting->key, "core.attributesfile"))
			need = CONVERT_SOME;
	}
	return need;
}

/* Neither a macro nor a pattern can set an attribute without its name being spelled out. */
static bool mentions_conversion(const char *text, size_t len)
{
	static const char *const words[] = { "eol=crlf", "filter=", "ident",
					     "working-tree-encoding" };

	for (size_t i = 0; i < ARRAY_LEN(words); i++)
		if (memmem(text, len, words[i], strlen(words[i])))
			return true;
	return false;
}

static bool file_may_convert(const char *dir, const char *name)
{
	auto_free char *path = path_join(dir, name);
	auto_buf text = { 0 };

	return fs_exists(AT_FDCWD, path) &&
	       (fs_read(AT_FDCWD, path, ATTRIBUTES_LIMIT, &text, NULL) < 0 ||
		mentions_conversion(buf_str(&text), text.len));
}

/* The system's file is in /etc, or below the prefix that git was installed to. */
static bool system_may_convert(void)
{
	auto_strv folders = { 0 };

	strv_add_all(&folders, ARGV("/etc", "/usr/local/bin"));
	strv_split(&folders, str_or(getenv("PATH"), ""), ':');
	VEC_EACH(folder, &folders)
		if (file_may_convert(*folder, "../etc/gitattributes"))
			return true;
	return false;
}

/*
 * Where the main checkout's settings may not be the session's: it may have those of another
 * worktree, and without a sandbox git also obeys the user's environment and global files.
 */
static enum convert_need need_inside(const struct workspace *space)
{
	AUTO(git_settings) settings = { 0 };
	AUTO(confined_git) confined = { 0 };

	if (getenv("GIT_CONFIG_COUNT") || getenv("GIT_CONFIG_PARAMETERS") ||
	    confined_git_open(&confined, space, NULL, SANDBOX_READ, NULL) < 0 ||
	    git_settings_read(&confined.git, &settings, NULL) < 0)
		return CONVERT_ALL;
	return need_of_settings(&settings) == CONVERT_ALL ? CONVERT_ALL : CONVERT_SOME;
}

enum convert_need convert_need_of_setup(const struct workspace *space, const struct git *host)
{
	AUTO(git_settings) settings = { 0 };

	if (!space->confined)
		return need_inside(space);
	if (git_settings_read(host, &settings, NULL) < 0)
		return CONVERT_ALL;
	if (git_settings_get(&settings, "extensions.worktreeconfig"))
		return need_inside(space);
	enum convert_need need = need_of_settings(&settings);
	if (need == CONVERT_NONE &&
	    (file_may_convert(space->private_git_dir, "info/attributes") ||
	     file_may_convert(workspace_session(space)->dir, WORKSPACE_GLOBAL_ATTRIBUTES) ||
	     system_may_convert()))
		return CONVERT_SOME;
	return need;
}

static bool is_attributes(const struct index_entry *entry)
{
	return strcasecmp(path_basename(entry->path), ATTRIBUTES) == 0;
}

int convert_is_mentioned(const struct git *host, const struct index *index, bool *mentioned,
			 struct error *err)
{
	auto_free char *text = mem_resize(NULL, ATTRIBUTES_LIMIT, 1);
	AUTO(blobs) blobs = { 0 };
	size_t count = 0;

	*mentioned = false;
	VEC_EACH(entry, index) {
		if (!is_attributes(entry))
			continue;
		/* What git makes of these depends on its version and on the filesystem. */
		if (!S_ISREG(entry->mode) || !str_ends(entry->path, ATTRIBUTES))
			return err_set(err, "'%s' is an unusual attributes file", entry->path);
		blobs_want(&blobs, index, entry);
		count++;
	}
	if (count && blobs_open(&blobs, host, err) < 0)
		return -1;
	for (; count && !*mentioned; count--) {
		ssize_t len = blobs_next(&blobs, err) < 0
				      ? -1
				      : blobs_read(&blobs, text, ATTRIBUTES_LIMIT, err);

		if (len < 0)
			return -1;
		*mentioned = blobs.left || mentions_conversion(text, (size_t)len);
	}
	return 0;
}

static bool converts(const char *attribute, const char *value)
{
	if (str_eq(attribute, "eol"))
		return str_eq(value, "crlf");
	if (str_eq(attribute, "ident"))
		return str_eq(value, "set");
	if (str_eq(attribute, "filter"))
		return !str_eq(value, "unset");
	return str_eq(attribute, "working-tree-encoding");
}

int convert_find(const struct confined_git *confined, const struct index *index, bool *converted,
		 struct buf *paths, struct error *err)
{
	auto_buf files = { 0 };
	auto_buf answers = { 0 };
	size_t offset = 0;

	VEC_EACH(entry, index)
		if (S_ISREG(entry->mode))
			buf_add_record(&files, entry->path);
	if (git_run(&confined->git, err,
		    .args = ARGV("check-attr", "--cached", "--all", "-z", "--stdin"),
		    .input = &files, .out = &answers) < 0)
		return -1;
	for (const char *path; (path = buf_next_record(&answers, &offset));) {
		const char *attribute = buf_next_record(&answers, &offset);
		const char *value = buf_next_record(&answers, &offset);

		if (!converts(attribute, value))
			continue;
		const struct index_entry *entry = index_find(index, path);
		/* checkout-index would go by the converted attributes, and not by the blob's. */
		if (!entry || is_attributes(entry))
			return err_set(err, "git converts '%s'", path);
		if (!converted[entry - index->items])
			buf_add_record(paths, path);
		converted[entry - index->items] = true;
	}
	return 0;
}
