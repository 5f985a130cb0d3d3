#include "worktree/git/gitconfig.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/flush.h"
#include "base/fs.h"
#include "base/path.h"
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

struct gitconfig_pin {
	int fd; /* holds a read lock */
};

struct gitconfig_pin *gitconfig_pin(const char *common_dir)
{
	auto_free char *path = path_join(common_dir, "config");
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_OFD_SETLK, &(struct flock){ .l_type = F_RDLCK }) < 0)
		return NULL;
	struct gitconfig_pin *pin = mem_alloc(sizeof(*pin));
	pin->fd = fd_steal(&fd);
	return pin;
}

void gitconfig_unpin(struct gitconfig_pin *pin)
{
	if (pin)
		fd_close(&pin->fd);
	free(pin);
}

static bool is_pinned(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC);
	struct flock lock = { .l_type = F_WRLCK };

	return fd >= 0 && fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

static int run_config(const struct git *host, const char *where, const char *const *words,
		      struct error *err)
{
	auto_strv args = { 0 };

	strv_add_all(&args, ARGV("config", where));
	strv_add_all(&args, words);
	return git_run(host, err, .args = strv_argv(&args));
}

/* Git edits a copy in the lock file, which is whole on disk before the config is touched. */
static int edit_in_place(const struct git *host, const char *path, const char *lock,
			 const char *const *words, struct error *err)
{
	auto_free char *where = str_format("--file=%s", lock);
	auto_buf old = { 0 };
	auto_buf new = { 0 };

	if (fs_read(AT_FDCWD, path, CONFIG_LIMIT, &old, err) < 0 ||
	    fs_replace(AT_FDCWD, lock, buf_str(&old), old.len, 0600, err) < 0 ||
	    run_config(host, where, words, err) < 0 || flush_path(lock, err) < 0 ||
	    fs_read(AT_FDCWD, lock, CONFIG_LIMIT, &new, err) < 0)
		return -1;
	off_t len = (off_t) new.len;
	/* One write covers all the old text, so the file is valid before it is cut, too. */
	while (new.len < old.len)
		buf_add_char(&new, '\n');
	auto_close int fd = open(path, O_WRONLY | O_CLOEXEC);
	if (fd < 0 || fs_write_fd(fd, buf_str(&new), new.len) < 0 || ftruncate(fd, len) < 0 ||
	    fsync(fd) < 0)
		return err_sys(err, "cannot write '%s'", path);
	return 0;
}

int gitconfig_edit(const struct git *host, const char *const *words, struct error *err)
{
	auto_free char *path = path_join(host->common_dir, "config");
	auto_free char *lock = str_format("%s.lock", path);

	if (!is_pinned(path))
		return run_config(host, "--local", words, err);
	if (fs_create(AT_FDCWD, lock, "", 0, 0600, err) < 0)
		return -1;
	int status = edit_in_place(host, path, lock, words, err);
	unlink(lock);
	return status;
}
