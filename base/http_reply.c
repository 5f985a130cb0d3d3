#include "base/http.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"

static const char *value_if_named(const char *header, const char *name)
{
	const char *rest = str_after(header, name);

	return rest && *rest == ':' ? rest + 1 : NULL;
}

const char *http_header(const struct http_reply *reply, const char *name)
{
	VEC_EACH(header, &reply->headers) {
		const char *value = value_if_named(*header, name);

		if (value)
			return value;
	}
	return NULL;
}

/* The length of the text before the first of `stops` that is outside quotes. */
static size_t span_until(const char *text, const char *stops)
{
	bool quoted = false;
	size_t len = 0;

	for (; text[len] && (quoted || !strchr(stops, text[len])); len++) {
		if (text[len] == '"')
			quoted = !quoted;
		else if (quoted && text[len] == '\\' && text[len + 1])
			len++;
	}
	return len;
}

/* Whether one link parameter is `rel`, with "next" among its words. */
static bool says_next(const char *parameter, size_t len)
{
	auto_free char *copy = str_ndup(parameter, len);
	char *rest = copy;
	char *name = str_next(&rest, '=');

	if (!name || strcasecmp(str_trim(name), "rel") != 0)
		return false;
	while (rest)
		if (strcasecmp(strsep(&rest, "\" \t"), "next") == 0)
			return true;
	return false;
}

static int find_next(const char *at, char **url, struct error *err)
{
	while (*(at += strspn(at, " \t,"))) {
		const char *target = at + 1;
		const char *close = strchr(at, '>');

		/* Taking this for the last page would hide the rest of the answer. */
		if (*at != '<' || !close)
			return err_set(err, "the reply has a malformed Link header");
		for (at = close + 1; *at && *at != ',';) {
			size_t len = span_until(at, ";,");

			if (says_next(at, len))
				str_take(url, str_ndup(target, (size_t)(close - target)));
			at += len + (at[len] == ';');
		}
	}
	return 0;
}

int http_next_page(const struct http_reply *reply, char **url, struct error *err)
{
	auto_free char *next = NULL;

	VEC_EACH(header, &reply->headers) {
		const char *value = value_if_named(*header, "link");

		if (value && find_next(value, &next, err) < 0)
			return -1;
	}
	*url = STEAL(next);
	return 0;
}

void http_reply_free(struct http_reply *reply)
{
	strv_free(&reply->headers);
	buf_free(&reply->body);
	reply->status = 0;
}
