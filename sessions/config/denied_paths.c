#include "sessions/config/denied_paths.h"

#include <string.h>

/* Also if a folder on the way matches. */
static bool covers(const struct pattern *pattern, const char *top, const char *relative)
{
	auto_free char *path = path_join(top, relative);

	if (!path_within(path, pattern->base))
		return false;
	char *rest = path + strlen(pattern->base);
	rest += *rest == '/';
	while (pattern->parts.len && pattern_match(pattern, rest) != PATTERN_YES) {
		char *slash = strrchr(rest, '/');

		if (!slash)
			return false;
		*slash = '\0';
	}
	return true;
}

static bool is_denied(const struct path_test *test, const char *path)
{
	const struct denied_paths *denied = CONTAINER_OF(test, const struct denied_paths, test);

	VEC_EACH(pattern, denied)
		if (covers(pattern, denied->space->tree, path) ||
		    (path_within(pattern->base, denied->space->checkout) &&
		     covers(pattern, denied->space->checkout, path)))
			return true;
	return false;
}

struct path_test *denied_paths_open(struct denied_paths *denied,
				    const struct sandbox_settings *settings,
				    const struct workspace *space)
{
	*denied = (struct denied_paths){ .test.holds = is_denied, .space = space };
	VEC_EACH(rule, &settings->denied_paths) {
		AUTO(pattern) pattern = { 0 };

		if (pattern_parse(rule->text, path_home(), space->tree, &pattern, NULL) < 0)
			continue;
		*VEC_PUSH(denied) = pattern;
		pattern = (struct pattern){ 0 };
	}
	return denied->len ? &denied->test : NULL;
}

void denied_paths_free(struct denied_paths *denied)
{
	VEC_EACH(pattern, denied)
		pattern_free(pattern);
	VEC_FREE(denied);
}
