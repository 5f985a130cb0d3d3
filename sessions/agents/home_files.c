#include "sessions/agents/home_files.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

static const char *const left_out[] = { ".git",
					".env",
					".netrc",
					".npmrc",
					".credentials.json",
					"oauth_creds.json",
					"auth.json",
					"credentials.json",
					NULL };

static int open_folder(int parent, const char *name, struct error *err)
{
	if (mkdirat(parent, name, 0700) < 0 && errno != EEXIST)
		return err_sys(err, "cannot make '%s'", name);
	return fs_open_beneath(parent, name, O_RDONLY | O_DIRECTORY, err);
}

int home_open_parent(int home, const char *path, struct error *err)
{
	auto_close int folder = fs_open_beneath(home, ".", O_RDONLY | O_DIRECTORY, err);
	auto_strv names = { 0 };

	strv_split(&names, path, '/');
	if (strv_has(&names, ".."))
		return err_set(err, "'%s' leads out of the home", path);
	for (size_t i = 0; folder >= 0 && i + 1 < names.len; i++) {
		auto_close int parent = folder;

		folder = open_folder(parent, names.items[i], err);
	}
	return fd_steal(&folder);
}

int home_add_file(int home, const char *path, const char *text, struct error *err)
{
	auto_close int parent = home_open_parent(home, path, err);
	const char *name = path_basename(path);

	if (parent < 0)
		return -1;
	return fs_exists(parent, name) ? 0
				       : fs_replace(parent, name, text, strlen(text), 0600, err);
}

static bool is_left_out(const char *name)
{
	return str_in(name, left_out) || str_starts(name, ".env.");
}

static int copy_entry(struct home_copy *copy, const char *from, int parent, const char *name,
		      int depth, struct error *err)
{
	auto_free char *real = realpath(from, NULL);
	auto_strv names = { 0 };
	struct stat st;

	if (!real || stat(real, &st) < 0 || is_left_out(name) || is_left_out(path_basename(real)))
		return 0;
	if (depth > HOME_MAX_DEPTH || copy->files >= HOME_MAX_FILES ||
	    copy->bytes + st.st_size > (int64_t)HOME_MAX_MIB << 20) {
		copy->cut_short = true;
		return 0;
	}
	copy->files++;
	copy->bytes += st.st_size;
	if (S_ISREG(st.st_mode) && !fs_exists(parent, name))
		return fs_copy(AT_FDCWD, real, parent, name, err);
	if (!S_ISDIR(st.st_mode))
		return 0;
	auto_close int source = fs_open_dir(AT_FDCWD, real, err);
	auto_close int target = source < 0 ? -1 : open_folder(parent, name, err);
	if (target < 0 || fs_list(source, &names, err) < 0)
		return -1;
	VEC_EACH(each, &names) {
		auto_free char *path = path_join(real, *each);

		if (copy_entry(copy, path, target, *each, depth + 1, err) < 0)
			return -1;
	}
	return 0;
}

int home_copy(struct home_copy *copy, const char *from, int home, const char *path,
	      struct error *err)
{
	if (!fs_exists(AT_FDCWD, from))
		return 0;
	auto_close int parent = home_open_parent(home, path, err);
	return parent < 0 ? -1 : copy_entry(copy, from, parent, path_basename(path), 0, err);
}
