#include "base/http.h"

/* Its checking macros would rewrite calls that go through the table. */
#define CURL_DISABLE_TYPECHECK
#include <ctype.h>
#include <curl/curl.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>

#include "base/clock.h"
#include "base/dynlib.h"
#include "base/str.h"
#include "base/url.h"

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
#define CURL_SYMBOL(function) DYNLIB_SYMBOL(struct curl_table, function)

enum {
	CONNECT_TIMEOUT_MS = 10 * 1000,
	HEADERS_LIMIT = 256 * 1024,
};

static struct curl_table {
	CURL_FUNCTIONS(DYNLIB_MEMBER)
} lib;
static struct error load_error;

/* One request and its reply, without redirects. */
struct transfer {
	const char *url;
	const char *origin;
	const char *body;
	struct curl_slist *headers;
	struct http_reply *reply;
	int64_t timeout_ms;
	size_t body_limit;
	size_t header_bytes;
	char cause[CURL_ERROR_SIZE];
};

static void load_once(void)
{
	static const struct dynlib_symbol symbols[] = { CURL_FUNCTIONS(CURL_SYMBOL) };

	if (dynlib_load(CURL_SONAME, symbols, ARRAY_LEN(symbols), &lib, &load_error) == 0 &&
	    lib.curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
		error_set(&load_error, ERROR_FAILURE, "cannot initialise %s", CURL_SONAME);
}

static int open_client(struct http_client *client, struct error *err)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, load_once);
	if (load_error.message)
		return err_set(err, "%s", load_error.message);
	if (!client->curl)
		client->curl = lib.curl_easy_init();
	return client->curl ? 0 : err_set(err, "cannot start an HTTP client");
}

static void transfer_free(struct transfer *transfer)
{
	lib.curl_slist_free_all(transfer->headers);
}

static int add_header(struct transfer *transfer, const char *header, struct error *err)
{
	/* The value may be a secret, so the message leaves it out. */
	for (const char *at = header; *at; at++)
		if (iscntrl((unsigned char)*at))
			return err_set(err,
				       "a request header holds a line break or another control "
				       "character");
	transfer->headers = lib.curl_slist_append(transfer->headers, header);
	if (!transfer->headers)
		abort();
	return 0;
}

static int add_headers(struct transfer *transfer, const struct http_request *request,
		       struct error *err)
{
	for (const char *const *header = request->headers; header && *header; header++)
		if (add_header(transfer, *header, err) < 0)
			return -1;
	if (request->secret_header && str_eq(transfer->origin, request->secret_origin))
		return add_header(transfer, request->secret_header, err);
	return 0;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	size_t len = size * count;

	if (len > transfer->body_limit - transfer->reply->body.len)
		return 0;
	buf_add(&transfer->reply->body, bytes, len);
	return len;
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context)
{
	struct transfer *transfer = context;
	size_t len = size * count;
	auto_free char *line = str_ndup(bytes, len);
	char *colon = strchr(line, ':');

	transfer->header_bytes += len;
	if (transfer->header_bytes > HEADERS_LIMIT)
		return 0;
	/* What came before a status line belonged to a proxy or to an interim reply. */
	if (str_starts(line, "HTTP/")) {
		strv_free(&transfer->reply->headers);
	} else if (colon) {
		*colon = '\0';
		for (char *at = line; *at; at++)
			*at = (char)tolower((unsigned char)*at);
		strv_format(&transfer->reply->headers, "%s:%s", line, str_trim(colon + 1));
	}
	return len;
}

static CURLcode perform(CURL *curl, struct transfer *transfer)
{
	const char *authorities = getenv("SSL_CERT_FILE");

	if (lib.curl_easy_setopt(curl, CURLOPT_URL, transfer->url) != CURLE_OK)
		return CURLE_URL_MALFORMAT;
	lib.curl_easy_setopt(curl, CURLOPT_HTTPHEADER, transfer->headers);
	lib.curl_easy_setopt(curl, CURLOPT_USERAGENT, "sessions/" SESSIONS_VERSION);
	lib.curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
	lib.curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
	lib.curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)transfer->timeout_ms);
	lib.curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
	lib.curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, transfer->cause);
	lib.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	lib.curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	lib.curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	lib.curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	if (transfer->body) {
		lib.curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->body);
		/* When a reused connection dies, libcurl sends the request again by itself. */
		lib.curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
	}
	if (authorities && *authorities)
		lib.curl_easy_setopt(curl, CURLOPT_CAINFO, authorities);
	return lib.curl_easy_perform(curl);
}

static int failure_errnum(CURLcode code)
{
	switch (code) {
	case CURLE_OPERATION_TIMEDOUT:
		return ETIMEDOUT;
	case CURLE_GOT_NOTHING:
	case CURLE_PARTIAL_FILE:
	case CURLE_SEND_ERROR:
	case CURLE_RECV_ERROR:
	case CURLE_HTTP2:
	case CURLE_HTTP2_STREAM:
		return ECONNRESET;
	case CURLE_COULDNT_RESOLVE_PROXY:
	case CURLE_COULDNT_RESOLVE_HOST:
	case CURLE_COULDNT_CONNECT:
	case CURLE_SSL_CONNECT_ERROR:
	case CURLE_PEER_FAILED_VERIFICATION:
		return EHOSTUNREACH;
	default:
		return 0;
	}
}

static int fail(const struct transfer *transfer, CURLcode code, struct error *err)
{
	if (code == CURLE_WRITE_ERROR)
		return err_set(err,
			       "the reply from %s is too large: the limits are %zu bytes, and "
			       "%d of headers",
			       transfer->origin, transfer->body_limit, HEADERS_LIMIT);
	error_set(err, ERROR_FAILURE, "no complete reply from %s: %s", transfer->origin,
		  str_or(transfer->cause, lib.curl_easy_strerror(code)));
	if (err)
		err->errnum = failure_errnum(code);
	return -1;
}

/* Replaces *url with the target of a redirect, or with NULL if `reply` is the answer. */
static int send_once(CURL *curl, const struct http_request *request, char **url, int64_t deadline,
		     struct http_reply *reply, struct error *err)
{
	auto_free char *origin = url_origin(*url);
	int64_t left = deadline - clock_ms();
	AUTO(transfer)
	transfer = {
		.url = *url,
		.origin = origin,
		.body = request->body,
		.reply = reply,
		.timeout_ms = left > 0 ? left : 1, /* 0 would mean no limit */
		.body_limit =
			request->reply_limit ? request->reply_limit : HTTP_DEFAULT_REPLY_LIMIT,
	};
	const char *target = NULL;

	http_reply_free(reply);
	if (!origin)
		return err_set(err, "the address is not a plain http or https URL");
	if (add_headers(&transfer, request, err) < 0)
		return -1;
	CURLcode code = perform(curl, &transfer);
	lib.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
	lib.curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &target);
	str_set(url, request->body ? NULL : target);
	/* Forgets the pointers into `transfer`, and keeps the connections. */
	lib.curl_easy_reset(curl);
	buf_str(&reply->body);
	return code == CURLE_OK ? 0 : fail(&transfer, code, err);
}

static int check_redirect(const char *from_origin, const char *to, struct error *err)
{
	auto_free char *origin = url_origin(to);

	if (!origin)
		return err_set(err,
			       "%s redirects to an address that is not a plain http or https URL",
			       from_origin);
	if (str_starts(from_origin, "https:") && !str_starts(origin, "https:"))
		return err_set(err, "%s redirects to %s, which is not encrypted", from_origin,
			       origin);
	return 0;
}

/* Redirects are followed here rather than by libcurl, so that each hop gets its own headers. */
int http_send(struct http_client *client, const struct http_request *request,
	      struct http_reply *reply, struct error *err)
{
	auto_free char *url = str_dup(request->url);
	auto_free char *origin = NULL;

	if (open_client(client, err) < 0)
		return -1;
	int64_t deadline =
		clock_ms() + (request->timeout_ms ? request->timeout_ms : HTTP_DEFAULT_TIMEOUT_MS);
	for (int hop = 0; hop <= HTTP_MAX_REDIRECTS; hop++) {
		str_take(&origin, url_origin(url));
		if (send_once(client->curl, request, &url, deadline, reply, err) < 0)
			return -1;
		if (!url)
			return 0;
		if (check_redirect(origin, url, err) < 0)
			return -1;
	}
	return err_set(err, "%s redirects more than %d times", origin, HTTP_MAX_REDIRECTS);
}

void http_client_free(struct http_client *client)
{
	if (client->curl)
		lib.curl_easy_cleanup(STEAL(client->curl));
}
