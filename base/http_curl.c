#include "base/http_curl.h"

#include <ctype.h>
#include <pthread.h>
#include <string.h>

#include "base/str.h"

#define CURL_SYMBOL(function) DYNLIB_SYMBOL(struct curl_table, function)

enum { CONNECT_TIMEOUT_MS = 10 * 1000 };

struct curl_table libcurl;
static struct error load_error;

static void load_once(void)
{
	static const struct dynlib_symbol symbols[] = { CURL_FUNCTIONS(CURL_SYMBOL) };

	if (dynlib_load(CURL_SONAME, symbols, ARRAY_LEN(symbols), &libcurl, &load_error) == 0 &&
	    libcurl.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		error_set(&load_error, ERROR_FAILURE, "cannot initialise %s", CURL_SONAME);
}

int http_curl_open(struct http_client *client, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_once);
	if (load_error.message)
		return err_set(err, "%s", load_error.message);
	if (!client->curl)
		client->curl = libcurl.curl_easy_init();
	return client->curl ? 0 : err_set(err, "cannot start an HTTP client");
}

void http_client_warm_up(struct http_client *client)
{
	http_curl_open(client, NULL);
}

int http_curl_add_header(struct curl_slist **headers, const char *header, struct error *err)
{
	/* The value may be a secret, so the message leaves it out. */
	for (const char *at = header; *at; at++)
		if (iscntrl((unsigned char)*at))
			return err_set(err,
				       "a request header holds a line break or another control "
				       "character");
	*headers = libcurl.curl_slist_append(*headers, header);
	if (!*headers)
		abort();
	return 0;
}

CURLcode http_curl_perform(CURL *curl, const char *url, struct curl_slist *headers, char *cause)
{
	const char *authorities = getenv("SSL_CERT_FILE");

	if (libcurl.curl_easy_setopt(curl, CURLOPT_URL, url) != CURLE_OK)
		return CURLE_URL_MALFORMAT;
	libcurl.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
	libcurl.curl_easy_setopt(curl, CURLOPT_USERAGENT, "sessions/" SESSIONS_VERSION);
	libcurl.curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	libcurl.curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
	libcurl.curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, cause);
	if (authorities && *authorities)
		libcurl.curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
	return libcurl.curl_easy_perform(curl);
}

void http_curl_take_header(struct strv *headers, const char *bytes, size_t len)
{
	auto_free char *line = str_ndup(bytes, len);
	char *colon = strchr(line, ':');

	/* What came before a status line belonged to a proxy or to an interim reply. */
	if (str_starts(line, "HTTP/")) {
		strv_free(headers);
	} else if (colon) {
		*colon = '\0';
		for (char *at = line; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		strv_format(headers, "%s:%s", line, str_trim(colon + 1));
	}
}
