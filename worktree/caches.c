#include "worktree/caches.h"

#include <fnmatch.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"

#define TAG_SIGNATURE "Signature: 8a477f597d28d172789f06886806bc55"

const char *const cache_home_paths[] = {
	".bun/install/cache",
	".cache",
	".cargo/registry",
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
	const char *names;
	const char *beside; /* markers in the folder that holds it */
	const char *inside;
} kinds[] = {
	{ "node_modules .next .nuxt .turbo .parcel-cache .svelte-kit", "package.json", "" },
	{ "target", "Cargo.toml pom.xml build.sbt", "" },
	{ ".venv venv env .venv?* venv?*", "", "pyvenv.cfg" },
	{ "__pycache__", "", "*.pyc" },
	{ ".tox .nox", "tox.ini noxfile.py pyproject.toml setup.cfg", "" },
	{ "build", "package.json pyproject.toml setup.py *.gradle *.gradle.kts", "" },
	{ "build build-* _build cmake-build-*", "", "CMakeCache.txt meson-info" },
	{ "dist", "package.json pyproject.toml setup.py", "" },
	{ ".gradle", "*.gradle *.gradle.kts", "" },
	{ ".zig-cache zig-out", "build.zig", "" },
	{ "_build", "mix.exs dune-project", "" },
	{ ".dart_tool", "pubspec.yaml", "" },
};

static bool matches(const char *patterns, const char *name)
{
	auto_strv list = { 0 };

	strv_split(&list, patterns, ' ');
	VEC_EACH(pattern, &list)
		if (fnmatch(*pattern, name, 0) == 0)
			return true;
	return false;
}

static bool holds_marker(int dir_fd, const char *folder, const char *patterns)
{
	auto_close int fd = *patterns ? fs_open_beneath(dir_fd, folder, O_DIRECTORY, NULL) : -1;
	auto_strv names = { 0 };

	if (fd < 0 || fs_list(fd, &names, NULL) < 0)
		return false;
	VEC_EACH(name, &names)
		if (matches(patterns, *name))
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

bool cache_is_vouched_for(int dir_fd, const char *name)
{
	for (size_t i = 0; i < ARRAY_LEN(kinds); i++)
		if (matches(kinds[i].names, name) && (holds_marker(dir_fd, ".", kinds[i].beside) ||
						      holds_marker(dir_fd, name, kinds[i].inside)))
			return true;
	return is_tagged(dir_fd, name);
}
