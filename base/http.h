/* An HTTP client over libcurl, which loads on first use. It honours the usual proxy variables. */
#pragma once

#include <stdint.h>

#include "base/buf.h"
#include "base/error.h"
#include "base/strv.h"

enum {
	HTTP_DEFAULT_TIMEOUT_MS = 20 * 1000,
	HTTP_DEFAULT_REPLY_LIMIT = 16 * 1024 * 1024,
	HTTP_MAX_REDIRECTS = 5,
};

/* Keeps connections open between requests. All zero is ready. For one thread at a time. */
struct http_client {
	void *curl;
};

struct http_request {
	const char *url;
	const char *body;           /* makes it a POST; may be NULL */
	const char *const *headers; /* each "Name: value"; may be NULL */
	const char *secret_header;  /* sent to `secret_origin` alone, and never put in an error */
	const char *secret_origin;  /* as url_origin gives it */
	int64_t timeout_ms;         /* for the request with its redirects; 0 for the default */
	size_t reply_limit;         /* after decompression; 0 for the default */
};

struct http_reply {
	long status;
	struct strv headers; /* each "name:value", with the name in lower case */
	struct buf body;
};

/*
 * A GET follows redirects, but never from https to http. A POST follows none, and leaves it to the
 * caller to try again. Any status is success. On failure err->errnum is ECONNRESET if the
 * connection broke, ETIMEDOUT or EHOSTUNREACH if the host gave no answer, and 0 if the fault lies
 * with this one request.
 */
int http_send(struct http_client *client, const struct http_request *request,
	      struct http_reply *reply, struct error *err);

/* The first value of a header, named in lower case, or NULL. Borrowed. */
const char *http_header(const struct http_reply *reply, const char *name);
/* The target of the Link header's rel="next", or NULL on the last page. The caller owns *url. */
int http_next_page(const struct http_reply *reply, char **url, struct error *err);

/* Load the library now, so that the first request need not. That request reports any failure. */
void http_client_warm_up(struct http_client *client);

void http_reply_free(struct http_reply *reply);
void http_client_free(struct http_client *client);
