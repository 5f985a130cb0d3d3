#include "base/http_stream.h"

#include "base/http_curl.h"
#include "base/str.h"
#include "base/url.h"

enum { FIRST_FINAL_STATUS = 200 };

struct flow {
	struct http_stream *stream;
	struct http_client client;
	struct curl_slist *headers;
	struct http_reply reply;
	size_t header_bytes;
	bool begun;
	char cause[CURL_ERROR_SIZE];
};

static void flow_free(struct flow *flow)
{
	http_client_free(&flow->client);
	http_reply_free(&flow->reply);
	if (flow->headers)
		libcurl.curl_slist_free_all(flow->headers);
}

static size_t on_read(char *into, size_t size, size_t count, void *context)
{
	struct flow *flow = context;
	ssize_t got = flow->stream->read(flow->stream, into, size * count);

	return got < 0 ? CURL_READFUNC_ABORT : (size_t)got;
}

static size_t on_header(const char *bytes, size_t size, size_t count, void *context)
{
	struct flow *flow = context;
	size_t len = size * count;

	flow->header_bytes += len;
	if (flow->header_bytes > HTTP_HEADERS_LIMIT)
		return 0;
	/* Trailers come this way too. */
	if (flow->begun || !len)
		return len;
	http_curl_take_header(&flow->reply.headers, bytes, len);
	libcurl.curl_easy_getinfo(flow->client.curl, CURLINFO_RESPONSE_CODE, &flow->reply.status);
	flow->begun =
		(*bytes == '\r' || *bytes == '\n') && flow->reply.status >= FIRST_FINAL_STATUS;
	return !flow->begun || flow->stream->begin(flow->stream, &flow->reply) ? len : 0;
}

static size_t on_body(const char *bytes, size_t size, size_t count, void *context)
{
	struct flow *flow = context;
	size_t len = size * count;

	return flow->begun && flow->stream->write(flow->stream, bytes, len) ? len : 0;
}

static int on_progress(void *context, UNUSED curl_off_t to_get, UNUSED curl_off_t got,
		       UNUSED curl_off_t to_put, UNUSED curl_off_t put)
{
	struct flow *flow = context;

	return !flow->stream->is_wanted(flow->stream);
}

static void set_options(CURL *curl, struct flow *flow)
{
	const struct http_stream *stream = flow->stream;
	/* Servers want these to state a length, even of nothing. */
	bool uploads = stream->body_length || str_in(stream->method, ARGV("POST", "PUT", "PATCH"));

	libcurl.curl_easy_setopt(curl, CURLOPT_CUSTOMREQUEST, stream->method);
	libcurl.curl_easy_setopt(curl, CURLOPT_PATH_AS_IS, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
	libcurl.curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)HTTP_STREAM_SILENCE_SECONDS);
	libcurl.curl_easy_setopt(curl, CURLOPT_READFUNCTION, on_read);
	libcurl.curl_easy_setopt(curl, CURLOPT_READDATA, flow);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
	libcurl.curl_easy_setopt(curl, CURLOPT_HEADERDATA, flow);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
	libcurl.curl_easy_setopt(curl, CURLOPT_WRITEDATA, flow);
	libcurl.curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
	libcurl.curl_easy_setopt(curl, CURLOPT_XFERINFODATA, flow);
	libcurl.curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
	if (str_eq(stream->method, "HEAD")) {
		libcurl.curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
	} else if (uploads) {
		libcurl.curl_easy_setopt(curl, CURLOPT_UPLOAD, 1L);
		libcurl.curl_easy_setopt(curl, CURLOPT_INFILESIZE_LARGE,
					 (curl_off_t)stream->body_length);
	}
}

int http_stream_run(struct http_stream *stream, struct error *err)
{
	auto_free char *origin = url_origin(stream->url);
	AUTO(flow) flow = { .stream = stream };

	if (!origin)
		return err_set(err, "the address is not a plain http or https URL");
	/* Otherwise libcurl waits for a go-ahead that few servers give. */
	if (http_curl_open(&flow.client, err) < 0 ||
	    http_curl_add_header(&flow.headers, "Expect:", err) < 0)
		return -1;
	for (const char *const *header = stream->headers; *header; header++)
		if (http_curl_add_header(&flow.headers, *header, err) < 0)
			return -1;
	set_options(flow.client.curl, &flow);
	CURLcode code = http_curl_perform(flow.client.curl, stream->url, flow.headers, flow.cause);
	if (code != CURLE_OK || !flow.begun)
		return err_set(err, "no complete reply from %s: %s", origin,
			       str_or(flow.cause, libcurl.curl_easy_strerror(code)));
	return 0;
}
