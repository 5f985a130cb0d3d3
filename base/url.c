#include "base/url.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/buf.h"
#include "base/str.h"

#define ALPHANUMERIC "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

/* 0 if `authority` does not start with a host. */
static size_t host_length(const char *authority)
{
	if (*authority != '[')
		return *authority == '-' ? 0 : strspn(authority, ALPHANUMERIC "-._");
	size_t inside = strspn(authority + 1, "0123456789abcdefABCDEF:.");
	return inside && authority[inside + 1] == ']' ? inside + 2 : 0;
}

bool url_split_host(const char *authority, char **host, int *port)
{
	size_t len = host_length(authority);
	const char *rest = authority + len;
	int64_t number = 0;

	if (!len)
		return false;
	if (*rest &&
	    (*rest != ':' || !str_to_int(rest + 1, &number) || number < 1 || number > UINT16_MAX))
		return false;
	char *name = str_ndup(authority, len);
	for (char *at = name; *at; at++)
		*at = (char)tolower((unsigned char)*at);
	*host = name;
	*port = (int)number;
	return true;
}

char *url_join_host(const char *host, int port)
{
	return port ? str_format("%s:%d", host, port) : str_dup(host);
}

char *url_origin(const char *url)
{
	bool secure = strncasecmp(url, "https://", strlen("https://")) == 0;
	const char *scheme = secure ? "https://" : "http://";
	auto_free char *host = NULL;
	int port = 0;

	if (strncasecmp(url, scheme, strlen(scheme)) != 0)
		return NULL;
	for (const char *at = url; *at; at++)
		if ((unsigned char)*at <= ' ' || *at == 0x7f)
			return NULL;
	url += strlen(scheme);
	auto_free char *authority = str_ndup(url, strcspn(url, "/?#"));
	if (!url_split_host(authority, &host, &port))
		return NULL;
	str_take(&authority,
		 url_join_host(host, port == (secure ? HTTPS_PORT : HTTP_PORT) ? 0 : port));
	return str_format("%s%s", scheme, authority);
}

char *url_base(const char *url)
{
	auto_free char *origin = url_origin(url);
	size_t len = strlen(url);

	if (!origin || strpbrk(url, "?# \t\r\n"))
		return NULL;
	while (url[len - 1] == '/')
		len--;
	return str_ndup(url, len);
}

char *url_encode(const char *text)
{
	auto_buf out = { 0 };

	for (; *text; text++) {
		if (strchr(ALPHANUMERIC "-._~", *text))
			buf_add_char(&out, *text);
		else
			buf_format(&out, "%%%02X", (unsigned char)*text);
	}
	return buf_steal(&out);
}
