#include "worktree/git/path_names.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

enum {
	/* Each level takes two descriptors of every thread. */
	MAX_DEPTH = 48
};

/* What follows `word` at the start of `name`, or NULL. HFS+ passes over some of Unicode. */
static const char *after_folded(const char *name, const char *word)
{
	for (; *word; word++, name++) {
		while (!isascii(*name))
			name++;
		if ((*name >= 'A' && *name <= 'Z' ? *name - 'A' + 'a' : *name) != *word)
			return NULL;
	}
	return name;
}

/* NTFS drops dots and spaces from the end of a name, and a stream's name after a colon. */
static bool may_be_reserved(const char *name, bool is_link)
{
	const char *rest = after_folded(name, ".git");

	if (!rest)
		return after_folded(name, "git~1");
	return !isascii(*rest) || strchr("/\\.: ", *rest) ||
	       (is_link && after_folded(rest, "modules"));
}

bool names_are_ordinary(const char *path, bool is_link)
{
	/* NTFS has many short names for .gitmodules, all with a tilde. */
	if (strlen(path) >= PATH_MAX || (is_link && strchr(path, '~')))
		return false;
	for (const char *at = path; (at = strchr(at, '\\'));)
		if (may_be_reserved(++at, is_link))
			return false;
	for (int depth = 0; depth < MAX_DEPTH; depth++) {
		size_t len = (size_t)(strchrnul(path, '/') - path);

		if ((len <= 2 && memcmp(path, "..", len) == 0) || may_be_reserved(path, is_link))
			return false;
		if (!path[len])
			return true;
		path += len + 1;
	}
	return false;
}
