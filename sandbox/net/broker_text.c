#include "sandbox/net/broker_text.h"

#include <string.h>
#include <strings.h>

#include "base/str.h"
#include "base/strv.h"

/* These concern one connection, or a framing that the broker makes anew. */
static const char hop_headers[] =
	"Connection, Keep-Alive, Proxy-Authenticate, Proxy-Authorization, Proxy-Connection, TE, "
	"Trailer, Transfer-Encoding, Upgrade, Content-Length";

/* Servers differ in what they decode first, so an escaped dot or slash counts as one. */
static char next_path_char(const char **at)
{
	bool is_dot = strncasecmp(*at, "%2e", 3) == 0;
	bool is_slash = strncasecmp(*at, "%2f", 3) == 0 || strncasecmp(*at, "%5c", 3) == 0;

	if (!is_dot && !is_slash)
		return *(*at)++;
	*at += 3;
	return is_dot ? '.' : '/';
}

bool broker_path_is_plain(const char *target)
{
	auto_buf path = { 0 };

	for (const char *at = target; *at; at++)
		if (*at <= ' ' || *at > '~' || *at == '#' || *at == '\\')
			return false;
	for (const char *at = target; *at && *at != '?';)
		buf_add_char(&path, next_path_char(&at));
	buf_add_char(&path, '/');
	return *target == '/' && !strstr(path.data, "/../");
}

static bool is_listed(const char *name, const char *list)
{
	auto_strv names = { 0 };

	strv_split(&names, str_or(list, ""), ',');
	VEC_EACH(each, &names)
		if (strcasecmp(str_trim(*each), name) == 0)
			return true;
	return false;
}

bool broker_passes_request_header(const char *name, const char *connection)
{
	/* No secret could be found in a reply whose coding libcurl does not undo. */
	return !is_listed(name, hop_headers) && !is_listed(name, connection) &&
	       !is_listed(name, "Host, Authorization, Cookie, Expect, Accept-Encoding");
}

bool broker_passes_reply_header(const char *name, const char *connection)
{
	/* A cookie given for the secret may be as good as the secret. */
	return !is_listed(name, hop_headers) && !is_listed(name, connection) &&
	       !is_listed(name, "Content-Encoding, Set-Cookie");
}

size_t broker_blot(struct buf *bytes, const char *secret)
{
	size_t len = strlen(secret);
	char *at = buf_str(bytes);
	char *end = at + bytes->len;

	if (!len)
		return bytes->len;
	for (char *found; (found = memmem(at, (size_t)(end - at), secret, len)); at = found + len)
		memset(found, '*', len);
	size_t held = (size_t)(end - at) < len ? (size_t)(end - at) : len - 1;
	while (held && memcmp(end - held, secret, held) != 0)
		held--;
	return bytes->len - held;
}
