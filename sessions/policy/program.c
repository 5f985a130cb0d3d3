#include "sessions/policy/program.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/policy/tools.h"

#define PACKAGES "/node_modules"

enum {
	MAX_FIRST_LINE = 256, /* all that the kernel reads */
	MAX_INTERPRETERS = 4,
};

/* The program that a script's first line names, also by way of `env`. */
static char *interpreter_of(const char *path)
{
	auto_close int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char line[MAX_FIRST_LINE + 1] = { 0 };
	auto_strv words = { 0 };

	if (fd < 0 || read(fd, line, MAX_FIRST_LINE) < 0 || !str_starts(line, "#!"))
		return NULL;
	line[strcspn(line, "\r\n")] = '\0';
	strv_split(&words, line + 2, ' ');
	VEC_EACH(word, &words)
		if (!str_eq(path_basename(*word), "env") && **word != '-' && !strchr(*word, '='))
			return path_find_program(NULL, *word);
	return NULL;
}

/* An interpreter outside the system's folders has its libraries beside its `bin`. */
static void add_prefix(const char *path, struct strv *paths)
{
	auto_free char *folder = path_dirname(path);
	auto_free char *prefix = path_dirname(folder);

	if (!str_eq(path_basename(folder), "bin") || str_eq(prefix, path_home()))
		return;
	for (const char *const *name = ARGV("lib", "lib64", "pyvenv.cfg"); *name; name++)
		strv_add_owned(paths, path_join(prefix, *name));
}

void program_add(const struct access *access, const char *name, const char *origin)
{
	auto_free char *path = path_find_program(NULL, name);
	auto_strv paths = { 0 };

	for (int depth = 0; path && depth <= MAX_INTERPRETERS; depth++) {
		auto_free char *real = realpath(path, NULL);

		if (!real)
			break;
		/* The outermost, since npm puts what a package needs beside it. */
		const char *packages = strstr(real, PACKAGES "/");
		if (packages)
			strv_add_owned(&paths, str_ndup(real, (size_t)(packages - real) +
								      strlen(PACKAGES)));
		if (depth) {
			add_prefix(path, &paths);
			add_prefix(real, &paths);
		}
		strv_add(&paths, path);
		str_take(&path, interpreter_of(real));
	}
	tools_add_paths(access, &paths, origin);
}
