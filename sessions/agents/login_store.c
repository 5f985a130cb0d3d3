#include "sessions/agents/login_store.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/agents/api_key.h"
#include "sessions/agents/home.h"

enum { MAX_LOGIN_BYTES = 1024 * 1024 };

char *login_folder(const struct store *store, const struct agent_preset *preset)
{
	return str_format("%s/logins/%s", store->root, preset->name);
}

/* -1 unless it is a regular file. */
static off_t size_of(int folder, const char *path)
{
	auto_close int fd = fs_open_beneath(folder, path, O_PATH, NULL);
	struct stat st;

	return fd >= 0 && fstat(fd, &st) == 0 && S_ISREG(st.st_mode) ? st.st_size : -1;
}

bool login_is_stored(const struct store *store, const struct agent_preset *preset)
{
	auto_free char *path = login_folder(store, preset);
	auto_close int folder = fs_open_dir(AT_FDCWD, path, NULL);

	VEC_EACH(name, &preset->login_files)
		if (folder >= 0 && size_of(folder, *name) > 0)
			return true;
	return false;
}

bool login_is_used(const struct store *store, const struct agent_preset *preset)
{
	return !agent_key_variable(preset) && login_is_stored(store, preset);
}

int login_check_review(const struct store *store, const struct agent_preset *preset,
		       struct error *err)
{
	if (!preset->login_power || !login_is_used(store, preset))
		return 0;
	error_set(err, ERROR_FAILURE, "code under review could read your login to %s, which %s",
		  preset->name, preset->login_power);
	if (!preset->api.key_from.len)
		return err_hint(err, "Choose another agent.");
	return err_hint(err, "Set %s, which stays outside, or choose another agent.",
			preset->api.key_from.items[0]);
}

int login_read(const struct store *store, const struct agent_preset *preset, const char *name,
	       struct buf *content, struct error *err)
{
	auto_free char *path = login_folder(store, preset);
	auto_close int folder = fs_open_dir(AT_FDCWD, path, NULL);

	if (folder < 0 || size_of(folder, name) <= 0)
		return 0;
	return fs_read_beneath(folder, name, MAX_LOGIN_BYTES, content, err);
}

static int save_file(int folder, const char *name, const struct buf *content, struct error *err)
{
	auto_close int parent = home_open_parent(folder, name, err);

	if (parent < 0)
		return -1;
	if (strchr(name, '/') || !fs_exists(parent, name))
		return fs_replace(parent, path_basename(name), content->data, content->len, 0600,
				  err);
	/* In place, so that the live sessions that have it mounted get the new login. */
	auto_close int fd = fs_open_beneath(parent, name, O_WRONLY | O_TRUNC, err);
	if (fd < 0)
		return -1;
	if (fs_write_fd(fd, content->data, content->len) < 0 || fsync(fd) < 0)
		return err_sys(err, "cannot write '%s'", name);
	return 0;
}

int login_save(const struct store *store, const struct agent_preset *preset, const char *home,
	       struct error *err)
{
	auto_free char *path = login_folder(store, preset);
	auto_close int from = fs_open_dir(AT_FDCWD, home, err);
	bool saved = false;

	if (from < 0 || fs_mkdirs(AT_FDCWD, path, 0700, err) < 0)
		return -1;
	auto_close int folder = fs_open_dir(AT_FDCWD, path, err);
	if (folder < 0)
		return -1;
	VEC_EACH(name, &preset->login_files) {
		auto_free char *made = path_join(preset->state_dir, *name);
		auto_buf content = { 0 };

		if (size_of(from, made) <= 0)
			continue;
		if (fs_read_beneath(from, made, MAX_LOGIN_BYTES, &content, err) < 0 ||
		    save_file(folder, *name, &content, err) < 0)
			return err_wrap(err, "cannot store the login");
		saved = true;
	}
	if (saved)
		return 0;
	auto_free char *names = strv_join(&preset->login_files, " or ");
	return err_set(err, "%s ended without a login: it left no %s in ~/%s", preset->name, names,
		       preset->state_dir);
}

void login_grant(const struct store *store, const struct agent_preset *preset, const char *home,
		 enum sandbox_access access, struct sandbox_policy *policy)
{
	auto_free char *folder = login_folder(store, preset);
	auto_strv tops = { 0 };

	if (preset->login_is_copied)
		return;
	VEC_EACH(name, &preset->login_files)
		strv_add_owned(&tops, str_ndup(*name, strcspn(*name, "/")));
	strv_sort(&tops);
	VEC_EACH(top, &tops) {
		auto_free char *source = path_join(folder, *top);
		auto_free char *state = path_join(home, preset->state_dir);
		auto_free char *target = path_join(state, *top);

		if (fs_exists(AT_FDCWD, source))
			sandbox_policy_grant(policy, source, target, access);
	}
}

void login_drop_placeholders(const struct agent_preset *preset, int home)
{
	if (!preset->login_files.len)
		return;
	auto_close int state = fs_open_beneath(home, preset->state_dir, O_PATH | O_DIRECTORY, NULL);
	VEC_EACH(name, &preset->login_files)
		if (state >= 0 && !strchr(*name, '/') && size_of(state, *name) == 0)
			unlinkat(state, *name, 0);
}
