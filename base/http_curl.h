/* libcurl's functions, loaded on first use. Internal to base/http*.c. */
#pragma once

/* Its checking macros would rewrite calls that go through the table. */
#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>

#include "base/dynlib.h"
#include "base/http.h"

#define CURL_FUNCTIONS(X)                                                                          \
	X(curl_global_init)                                                                        \
	X(curl_easy_init)                                                                          \
	X(curl_easy_reset)                                                                         \
	X(curl_easy_setopt)                                                                        \
	X(curl_easy_perform)                                                                       \
	X(curl_easy_getinfo)                                                                       \
	X(curl_easy_strerror)                                                                      \
	X(curl_easy_cleanup)                                                                       \
	X(curl_slist_append)                                                                       \
	X(curl_slist_free_all)

enum { HTTP_HEADERS_LIMIT = 256 * 1024 };

struct curl_table {
	CURL_FUNCTIONS(DYNLIB_MEMBER)
};

/* Ready once http_curl_open has succeeded. */
extern struct curl_table libcurl;

int http_curl_open(struct http_client *client, struct error *err);
int http_curl_add_header(struct curl_slist **headers, const char *header, struct error *err);
/* Set what all requests share, and send it. `cause` has room for CURL_ERROR_SIZE bytes. */
CURLcode http_curl_perform(CURL *curl, const char *url, struct curl_slist *headers, char *cause);
/* Take one line of a reply's head into a list like that of struct http_reply. */
void http_curl_take_header(struct strv *headers, const char *bytes, size_t len);
