#include "sessions/config/pattern.h"

#include <fnmatch.h>
#include <string.h>

#include "base/path.h"
#include "base/str.h"

static const char *after_word(const char *text, const char *word)
{
	const char *rest = str_after(text, word);

	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

static int find_start(const char **text, const char *home, const char *tree, char **base,
		      struct error *err)
{
	const char *in_tree = after_word(*text, "${workspaceFolder}");
	const char *in_home = after_word(*text, **text == '~' ? "~" : "${userHome}");

	if (!**text)
		return err_set(err, "the path is empty");
	if (in_home && !home)
		return err_set(err, "there is no home folder: set HOME");
	if (!in_home && **text == '~')
		return err_set(err,
			       "only your own home can be written with '~': give the full path");
	*base = str_dup(in_home ? home : **text == '/' ? "/" : tree);
	if (in_home || in_tree)
		*text = in_home ? in_home : in_tree;
	if (strstr(*text, "${") || **text == '$')
		return err_set(
			err,
			"the only variables are ${workspaceFolder} and ${userHome}, at the start");
	return 0;
}

static bool has_alternatives(const char *text)
{
	const char *open = strchr(text, '{');
	const char *comma = open ? strchr(open, ',') : NULL;

	return comma && strchr(comma, '}');
}

int pattern_parse(const char *text, const char *home, const char *tree, struct pattern *pattern,
		  struct error *err)
{
	auto_strv parts = { 0 };

	if (find_start(&text, home, tree, &pattern->base, err) < 0)
		return -1;
	if (has_alternatives(text))
		return err_set(err, "braces are not expanded: write one rule for each name");
	strv_split(&parts, text, '/');
	VEC_EACH(part, &parts) {
		if (str_eq(*part, "."))
			continue;
		if (!pattern->parts.len && !strpbrk(*part, "*?[\\"))
			str_take(&pattern->base, path_join(pattern->base, *part));
		else if (str_eq(*part, ".."))
			return err_set(err, "'..' cannot follow a wildcard");
		else
			strv_add(&pattern->parts, *part);
	}
	if (pattern->parts.len > PATTERN_MAX_PARTS)
		return err_set(err, "a glob may have %d levels at most", PATTERN_MAX_PARTS);
	return 0;
}

/* Bit N of a state says that the first N parts can have matched. `**` may match nothing. */
static uint64_t pass_stars(const struct strv *parts, uint64_t state)
{
	for (size_t i = 0; i < parts->len; i++)
		if ((state >> i & 1) && str_eq(parts->items[i], "**"))
			state |= UINT64_C(2) << i;
	return state;
}

static uint64_t take_name(const struct strv *parts, uint64_t state, const char *name)
{
	uint64_t next = 0;

	for (size_t i = 0; i < parts->len; i++) {
		if (!(state >> i & 1))
			continue;
		if (str_eq(parts->items[i], "**"))
			next |= UINT64_C(1) << i;
		/* A folder may really be called "[id]". */
		else if (str_eq(parts->items[i], name) || fnmatch(parts->items[i], name, 0) == 0)
			next |= UINT64_C(2) << i;
	}
	return pass_stars(parts, next);
}

enum pattern_match pattern_match(const struct pattern *pattern, const char *path)
{
	uint64_t state = pass_stars(&pattern->parts, 1);
	auto_strv names = { 0 };

	strv_split(&names, path, '/');
	VEC_EACH(name, &names)
		state = take_name(&pattern->parts, state, *name);
	if (state >> pattern->parts.len & 1)
		return PATTERN_YES;
	return state ? PATTERN_BELOW : PATTERN_NO;
}

void pattern_free(struct pattern *pattern)
{
	str_take(&pattern->base, NULL);
	strv_free(&pattern->parts);
}
