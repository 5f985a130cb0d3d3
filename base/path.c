#include "base/path.h"

#include <fnmatch.h>
#include <pthread.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/str.h"

/* What the kernel puts after the name of a file that has been unlinked. */
#define DELETED " (deleted)"

enum { USER_RECORD_LIMIT = 16 * 1024 };

char *path_join(const char *dir, const char *name)
{
	return str_format("%s%s%s", dir, !*dir || str_ends(dir, "/") ? "" : "/", name);
}

char *path_dirname(const char *path)
{
	const char *slash = strrchr(path, '/');

	if (!slash)
		return str_dup(".");
	return str_ndup(path, slash == path ? 1 : (size_t)(slash - path));
}

const char *path_basename(const char *path)
{
	const char *slash = strrchr(path, '/');

	return slash ? slash + 1 : path;
}

bool path_within(const char *path, const char *dir)
{
	const char *rest = str_after(path, dir);

	return rest && (!*rest || *rest == '/' || str_ends(dir, "/"));
}

bool path_move(char **path, const char *from, const char *to)
{
	if (!path_within(*path, from))
		return false;
	str_take(path, str_format("%s%s", to, str_after(*path, from)));
	return true;
}

bool path_within_any(const char *path, const struct strv *sorted)
{
	auto_free char *ancestor = sorted->len ? str_dup(path) : NULL;

	while (ancestor && !strv_search(sorted, ancestor)) {
		char *slash = strrchr(ancestor, '/');

		if (!slash)
			return false;
		*slash = '\0';
	}
	return ancestor != NULL;
}

bool path_holds_any(const char *dir, const struct strv *sorted)
{
	auto_free char *prefix = sorted->len ? str_format("%s/", dir) : NULL;
	size_t low = 0;

	for (size_t high = sorted->len; low < high;) {
		size_t middle = low + (high - low) / 2;

		if (strcmp(sorted->items[middle], prefix) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low < sorted->len && str_starts(sorted->items[low], prefix);
}

static char *recorded_home;

static void look_up_home(void)
{
	auto_free char *storage = mem_alloc(USER_RECORD_LIMIT);
	struct passwd record;
	struct passwd *found = NULL;

	if (getpwuid_r(getuid(), &record, storage, USER_RECORD_LIMIT, &found) == 0 && found)
		recorded_home = str_dup(found->pw_dir);
}

const char *path_home(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	const char *home = getenv("HOME");

	if (home && *home == '/')
		return home;
	pthread_once(&once, look_up_home);
	return recorded_home;
}

char *path_xdg(const char *variable, const char *fallback, const char *name)
{
	const char *base = getenv(variable);

	/* The specification says to ignore a relative value. */
	if (base && *base == '/')
		return path_join(base, name);
	const char *home = path_home();
	return home ? str_format("%s/%s/%s", home, fallback, name) : NULL;
}

char *path_self(void)
{
	auto_free char *name = fs_read_link(AT_FDCWD, "/proc/self/exe");

	if (!name)
		return NULL;
	if (str_ends(name, DELETED) && !fs_exists(AT_FDCWD, name))
		name[strlen(name) - strlen(DELETED)] = '\0';
	return realpath(name, NULL);
}

char *path_find_program(const char *search, const char *name)
{
	auto_strv folders = { 0 };

	if (strchr(name, '/'))
		return *name == '/' ? str_dup(name) : NULL;
	strv_split(&folders, str_or(search, str_or(getenv("PATH"), "/usr/bin:/bin")), ':');
	VEC_EACH(folder, &folders) {
		auto_free char *path = path_join(*folder, name);

		if (*path == '/' && access(path, X_OK) == 0 && !fs_is_dir(AT_FDCWD, path))
			return STEAL(path);
	}
	return NULL;
}

bool path_matches_any(const char *name, const char *patterns)
{
	auto_strv list = { 0 };

	strv_split(&list, patterns, ' ');
	VEC_EACH(pattern, &list)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

char *path_expand_home(const char *path)
{
	const char *rest = str_after(path, "~/");

	return rest && path_home() ? path_join(path_home(), rest) : str_dup(path);
}
