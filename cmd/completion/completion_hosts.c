#include "cmd/completion/completion_hosts.h"

#include <glob.h>
#include <string.h>
#include <strings.h>

#include "base/fs.h"
#include "base/str.h"
#include "cmd/completion/completion_paths.h"

#define BLANKS " \t\r"

enum {
	MAX_FILE_BYTES = 1024 * 1024,
	MAX_FILES = 256,
};

struct search {
	struct strv files; /* grows as they are read */
	struct strv hosts;
};

static void search_free(struct search *search)
{
	strv_free(&search->files);
	strv_free(&search->hosts);
}

/* As in ssh, a relative path starts at ~/.ssh. */
static void include(struct search *search, const char *pattern)
{
	auto_free char *written =
		str_format("%s%s", strchr("/~", *pattern) ? "" : "~/.ssh/", pattern);
	auto_free char *path = completion_expand_path(written);
	glob_t found = { 0 };

	if (glob(path, 0, NULL, &found) == 0)
		for (size_t i = 0; i < found.gl_pathc; i++)
			strv_add_unique(&search->files, found.gl_pathv[i]);
	globfree(&found);
}

/* Cut the next argument, which may be in double quotes, off *rest. NULL at the end or a comment. */
static char *next_argument(char **rest)
{
	if (!*rest)
		return NULL;
	*rest += strspn(*rest, BLANKS "=");
	if (!**rest || **rest == '#')
		return NULL;
	if (**rest != '"')
		return strsep(rest, BLANKS "=");
	(*rest)++;
	return strsep(rest, "\"");
}

static void read_line(struct search *search, char *line)
{
	const char *keyword = next_argument(&line);

	for (const char *word = NULL; keyword && (word = next_argument(&line));) {
		if (strcasecmp(keyword, "Include") == 0)
			include(search, word);
		else if (strcasecmp(keyword, "Host") == 0 && !strpbrk(word, "*?!"))
			strv_add(&search->hosts, word);
	}
}

void completion_add_hosts(struct offer *offer)
{
	AUTO(search) search = { 0 };

	include(&search, "config");
	for (size_t i = 0; i < search.files.len && i < MAX_FILES; i++) {
		auto_buf text = { 0 };

		if (fs_read(AT_FDCWD, search.files.items[i], MAX_FILE_BYTES, &text, NULL) < 0)
			continue;
		for (char *rest = buf_str(&text), *line = NULL; (line = str_next(&rest, '\n'));)
			read_line(&search, line);
	}
	strv_sort(&search.hosts);
	offer_add_all(offer, strv_argv(&search.hosts));
}
