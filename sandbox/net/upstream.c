#include "sandbox/net/upstream.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/clock.h"
#include "base/str.h"
#include "sandbox/net/address.h"
#include "sandbox/net/head.h"
#include "sandbox/net/socket.h"
#include "sandbox/net/socks.h"

static const struct scheme {
	const char *prefix;
	enum upstream_kind kind;
	int port;
} schemes[] = {
	{ "http://", UPSTREAM_HTTP, 80 },
	{ "socks5://", UPSTREAM_SOCKS, 1080 },
	{ "socks5h://", UPSTREAM_SOCKS, 1080 },
	{ "socks://", UPSTREAM_SOCKS, 1080 },
	{ "", UPSTREAM_HTTP, 80 },
};

static char *percent_decode(const char *text)
{
	auto_buf out = { 0 };

	for (; *text; text++) {
		if (*text == '%' && isxdigit((unsigned char)text[1]) &&
		    isxdigit((unsigned char)text[2])) {
			buf_add_char(&out, (char)strtol((char[]){ text[1], text[2], 0 }, NULL, 16));
			text += 2;
		} else {
			buf_add_char(&out, *text);
		}
	}
	return buf_steal(&out);
}

int upstream_parse(const char *url, struct upstream *upstream, struct error *err)
{
	const struct scheme *scheme = schemes;

	while (strncasecmp(url, scheme->prefix, strlen(scheme->prefix)) != 0)
		scheme++;
	if (!*scheme->prefix && strstr(url, "://"))
		return err_set(err, "only http:// and socks5:// proxies are supported");

	auto_free char *rest = str_dup(url + strlen(scheme->prefix));
	char *at = strrchr(rest, '@');
	char *authority = at ? at + 1 : rest;

	authority[strcspn(authority, "/")] = '\0';
	if (destination_parse(authority, scheme->port, &upstream->at, err) < 0)
		return -1;
	upstream->kind = scheme->kind;
	if (at) {
		*at = '\0';
		char *colon = strchr(rest, ':');
		if (colon)
			*colon = '\0';
		upstream->user = percent_decode(rest);
		upstream->password = percent_decode(colon ? colon + 1 : "");
	}
	return 0;
}

static bool entry_covers(const char *entry, const struct destination *to)
{
	const char *name = str_eq(entry, "*") ? entry : entry + strspn(entry, "*.");
	auto_free char *below = str_format("*.%s", name);
	struct in6_addr address;

	return domain_rule_matches(name, to) || domain_rule_matches(below, to) ||
	       (address_parse(to->host, &address) && address_in_range(&address, entry));
}

bool upstream_is_bypassed(const char *no_proxy, const struct destination *to)
{
	auto_free char *list = str_dup(no_proxy);
	char *cursor = list;

	for (const char *entry; (entry = strsep(&cursor, ", \t"));)
		if (*entry && entry_covers(entry, to))
			return true;
	return false;
}

/* The first of the variables that has a value, or NULL. */
static const char *first_set(const struct strv *env, const char *const *names)
{
	while (*names && !str_or(strv_get_env(env, *names), NULL))
		names++;
	return *names;
}

int upstream_choose(const struct strv *env, const struct destination *to, bool tunnel,
		    struct upstream *upstream, struct error *err)
{
	const char *exceptions = first_set(env, ARGV("no_proxy", "NO_PROXY"));
	const char *name = first_set(env, ARGV(tunnel ? "https_proxy" : "http_proxy",
					       tunnel ? "HTTPS_PROXY" : "HTTP_PROXY", "all_proxy",
					       "ALL_PROXY"));

	if (!name || (exceptions && upstream_is_bypassed(strv_get_env(env, exceptions), to)))
		return 0;
	if (upstream_parse(strv_get_env(env, name), upstream, err) < 0)
		return err_wrap(err, "cannot use the host's %s", name);
	return 0;
}

static void add_base64(struct buf *out, const char *text)
{
	static const char digits[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
	size_t len = strlen(text);

	for (size_t at = 0; at < len; at += 3) {
		uint32_t group = 0;

		for (size_t i = 0; i < 3; i++)
			group = group << 8 | (at + i < len ? (unsigned char)text[at + i] : 0U);
		for (size_t i = 0; i < 4; i++)
			buf_add(out, at + i <= len ? &digits[group >> (18 - 6 * i) & 63] : "=", 1);
	}
}

void upstream_authorize(const struct upstream *upstream, struct buf *head)
{
	if (!upstream->user)
		return;
	auto_free char *login = str_format("%s:%s", upstream->user, upstream->password);
	buf_add_str(head, "Proxy-Authorization: Basic ");
	add_base64(head, login);
	buf_add_str(head, "\r\n");
}

/* Only the status is told: the rest of a refusal may repeat the login. */
static int http_connect(int server, const struct upstream *upstream, const struct destination *to,
			int64_t deadline, struct error *err)
{
	auto_free char *authority = destination_text(to);
	auto_buf request = { 0 };
	auto_buf reply = { 0 };

	buf_format(&request, "CONNECT %s HTTP/1.1\r\nHost: %s\r\n", authority, authority);
	upstream_authorize(upstream, &request);
	buf_add_str(&request, "\r\n");
	if (socket_write(server, request.data, request.len, deadline) < 0)
		return err_sys(err, "cannot write to it");
	if (head_read_bytes(server, deadline, &reply, err) < 0)
		return -1;
	int status = head_reply_status(buf_str(&reply));
	return status / 100 == 2 ? 0 : err_set(err, "it answered with status %d", status);
}

static int open_tunnel(int server, const struct upstream *upstream, const struct destination *to,
		       struct error *err)
{
	int64_t deadline = clock_ms() + DIAL_TIMEOUT_MS;

	if (upstream->kind == UPSTREAM_SOCKS)
		return socks_connect(server, to, upstream->user, upstream->password, deadline, err);
	return http_connect(server, upstream, to, deadline, err);
}

int upstream_dial(const struct upstream *upstream, const struct destination *to, struct error *err)
{
	AUTO(addresses) addresses = { 0 };
	auto_close int server = -1;

	if (addresses_resolve(upstream->at.host, &addresses, err) == 0)
		server = addresses_dial(&addresses, upstream->at.port, err);
	if (server < 0 || (to && open_tunnel(server, upstream, to, err) < 0))
		return err_wrap(err, "the host's proxy %s:%d failed", upstream->at.host,
				upstream->at.port);
	return fd_steal(&server);
}

void upstream_free(struct upstream *upstream)
{
	destination_free(&upstream->at);
	free(upstream->user);
	free(upstream->password);
	*upstream = (struct upstream){ 0 };
}
