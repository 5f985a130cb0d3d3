#include "base/http.h"

#include <errno.h>

#include "base/clock.h"
#include "base/http_curl.h"
#include "base/str.h"
#include "base/trace.h"
#include "base/url.h"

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

static void transfer_free(struct transfer *transfer)
{
	libcurl.curl_slist_free_all(transfer->headers);
}

static int add_headers(struct transfer *transfer, const struct http_request *request,
		       struct error *err)
{
	for (const char *const *header = request->headers; header && *header; header++)
		if (http_curl_add_header(&transfer->headers, *header, err) < 0)
			return -1;
	if (request->secret_header && str_eq(transfer->origin, request->secret_origin))
		return http_curl_add_header(&transfer->headers, request->secret_header, err);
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

	transfer->header_bytes += len;
	if (transfer->header_bytes > HTTP_HEADERS_LIMIT)
		return 0;
	http_curl_take_header(&transfer->reply->headers, bytes, len);
	return len;
}

static CURLcode perform(CURL *curl, struct transfer *transfer)
{
	libcurl.curl_easy_setopt(curl, CURLOPT_TIMEOUT_MS, (long)transfer->timeout_ms);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEDATA, transfer);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERDATA, transfer);
	if (transfer->body) {
		libcurl.curl_easy_setopt(curl, CURLOPT_POSTFIELDS, transfer->body);
		/* When a reused connection dies, libcurl sends the request again by itself. */
		libcurl.curl_easy_setopt(curl, CURLOPT_FRESH_CONNECT, 1L);
	}
	return http_curl_perform(curl, transfer->url, transfer->headers, transfer->cause);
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
			       transfer->origin, transfer->body_limit, HTTP_HEADERS_LIMIT);
	error_set(err, ERROR_FAILURE, "no complete reply from %s: %s", transfer->origin,
		  str_or(transfer->cause, libcurl.curl_easy_strerror(code)));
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
	libcurl.curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &reply->status);
	libcurl.curl_easy_getinfo(curl, CURLINFO_REDIRECT_URL, &target);
	str_set(url, request->body ? NULL : target);
	/* Forgets the pointers into `transfer`, and keeps the connections. */
	libcurl.curl_easy_reset(curl);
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
	TRACE_STEP();
	auto_free char *url = str_dup(request->url);
	auto_free char *origin = NULL;

	if (http_curl_open(client, err) < 0)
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
		libcurl.curl_easy_cleanup(STEAL(client->curl));
}
