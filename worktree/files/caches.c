#include "worktree/files/caches.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

#define TAG_SIGNATURE "Signature: 8a477f597d28d172789f06886806bc55"

const char *const cache_home_paths[] = {
	".bun/install/cache",
	".cargo/registry",
	".config/opencode/node_modules",
	".gradle/caches",
	".gradle/wrapper",
	".local/share/pnpm/store",
	".m2/repository",
	".npm/_cacache",
	".yarn/berry/cache",
	"go/pkg/mod",
	NULL,
};

/* Names and markers are patterns, separated by spaces. */
static const struct {
	enum cache_kind kind;
	const char *names;
	const char *beside; /* markers in the folder that holds it */
	const char *inside;
} kinds[] = {
	{ CACHE_TOOL, "node_modules .next .nuxt .turbo .parcel-cache .svelte-kit", "package.json",
	  "" },
	{ CACHE_TOOL, ".venv venv env .venv?* venv?*", "", "pyvenv.cfg" },
	{ CACHE_TOOL, "vendor", "", "autoload.php" },
	{ CACHE_TOOL, "__pycache__", "", "*.pyc" },
	{ CACHE_TOOL, ".tox .nox", "tox.ini noxfile.py pyproject.toml setup.cfg", "" },
	{ CACHE_TOOL, ".gradle", "*.gradle *.gradle.kts", "" },
	{ CACHE_TOOL, ".zig-cache", "build.zig", "" },
	{ CACHE_TOOL, ".dart_tool", "pubspec.yaml", "" },
	{ CACHE_TOOL, ".aider.tags.cache.v*", "", "cache.db" },
	{ CACHE_SCRATCH, "target", "Cargo.toml pom.xml build.sbt", "" },
	{ CACHE_SCRATCH, "build", "package.json pyproject.toml setup.py *.gradle *.gradle.kts",
	  "" },
	{ CACHE_SCRATCH, "build build-* _build cmake-build-*", "", "CMakeCache.txt meson-info" },
	{ CACHE_SCRATCH, "dist", "package.json pyproject.toml setup.py", "" },
	{ CACHE_SCRATCH, "zig-out", "build.zig", "" },
	{ CACHE_SCRATCH, "_build", "mix.exs dune-project", "" },
};

static bool holds_marker(int dir_fd, const char *folder, const char *patterns)
{
	auto_close int fd = *patterns ? fs_open_beneath(dir_fd, folder, O_DIRECTORY, NULL) : -1;
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, NULL) < 0)
		return false;
	VEC_EACH(name, &names)
		if (path_matches_any(*name, patterns))
			return true;
	return false;
}

static bool is_tagged(int dir_fd, const char *name)
{
	auto_free char *path = path_join(name, "CACHEDIR.TAG");
	auto_close int fd = fs_open_beneath(dir_fd, path, O_RDONLY, NULL);
	char start[sizeof(TAG_SIGNATURE)] = "";

	return fd >= 0 && pread(fd, start, strlen(TAG_SIGNATURE), 0) > 0 &&
	       str_eq(start, TAG_SIGNATURE);
}

static enum cache_kind kind_by_marker(int dir_fd, const char *name, bool inside_only)
{
	if (is_tagged(dir_fd, name))
		return CACHE_TOOL;
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (path_matches_any(name, kinds[i].names) &&
		    ((!inside_only && holds_marker(dir_fd, ".", kinds[i].beside)) ||
		     holds_marker(dir_fd, name, kinds[i].inside)))
			return kinds[i].kind;
	return CACHE_NONE;
}

enum cache_kind cache_kind_of(int dir_fd, const char *name)
{
	return kind_by_marker(dir_fd, name, false);
}

bool cache_ignores_itself(int dir_fd, const char *name)
{
	auto_free char *path = path_join(name, ".gitignore");
	auto_strv lines = { 0 };
	auto_buf text = { 0 };

	if (fs_read_beneath(dir_fd, path, PATH_MAX, &text, NULL) < 0)
		return false;
	strv_split(&lines, text.data, '\n');
	return strv_has(&lines, "*") && !strchr(text.data, '!') &&
	       kind_by_marker(dir_fd, name, true) != CACHE_NONE;
}

bool cache_is_in_home(const char *home)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, home, NULL);

	for (const char *const *path = cache_home_paths; dir >= 0 && *path; path++)
		if (fs_exists(dir, *path))
			return true;
	return dir >= 0 && fs_exists(dir, CACHE_HOME_SCRATCH);
}
