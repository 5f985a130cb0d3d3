#include "worktree/submodule/gitlinks.h"

#include <string.h>

#include "base/str.h"

#define SECTION "submodule."
#define KEY ".path"

enum { MAX_NAMES = 4096, MAX_TEXT_BYTES = 1024 };

static int read_names(const struct git *host, const char *commit, struct gitlinks *named,
		      struct error *err)
{
	auto_free char *blob = str_format("--blob=%s:.gitmodules", commit);
	auto_buf out = { 0 };
	size_t offset = 0;

	if (git_run(host, err, .args = ARGV("config", blob, "--no-includes", "--list", "-z"),
		    .out = &out) < 0)
		return -1;
	for (char *value; (value = buf_next_record(&out, &offset));) {
		const char *rest = str_after(str_or(str_next(&value, '\n'), ""), SECTION);

		if (!rest || !value || !str_ends(rest, KEY))
			continue;
		if (named->len == MAX_NAMES)
			return err_set(err, "it names more than %d", MAX_NAMES);
		*VEC_PUSH(named) = (struct gitlink){
			.name = str_ndup(rest, strlen(rest) - strlen(KEY)),
			.path = str_dup(value),
		};
	}
	return 0;
}

int gitlinks_read(const struct git *host, const char *commit, struct gitlinks *links,
		  struct error *err)
{
	AUTO(gitlinks) named = { 0 };
	auto_buf out = { 0 };
	size_t offset = 0;

	if (read_names(host, commit, &named, err) < 0 ||
	    git_run(host, err, .args = ARGV("ls-tree", "--full-tree", "-r", "-d", "-z", commit),
		    .out = &out) < 0)
		return -1;
	for (const char *line; (line = buf_next_record(&out, &offset));) {
		const char *hex = str_after(line, "160000 commit ");
		struct oid oid;
		const char *tab = hex ? oid_parse(&oid, hex) : NULL;

		for (size_t i = named.len; tab && *tab && i--;) {
			if (!str_eq(named.items[i].path, tab + 1))
				continue;
			*VEC_PUSH(links) = (struct gitlink){ STEAL(named.items[i].name),
							     STEAL(named.items[i].path), oid };
			break;
		}
	}
	return 0;
}

void gitlinks_free(struct gitlinks *links)
{
	VEC_EACH(link, links) {
		free(link->name);
		free(link->path);
	}
	VEC_FREE(links);
}

bool gitlink_text_is_safe(const char *text)
{
	auto_free char *closed = str_format("/%s/", text);

	for (const char *c = text; *c; c++)
		if ((unsigned char)*c < ' ' || *c == '\\')
			return false;
	return strlen(text) <= MAX_TEXT_BYTES && !strstr(closed, "//") && !strstr(closed, "/./") &&
	       !strstr(closed, "/../") && !strcasestr(closed, "/.git/");
}
