/* The user's own proxy, which connections from inside go through as the user's would. */
#pragma once

#include "base/buf.h"
#include "base/strv.h"
#include "sandbox/net/domain.h"

enum upstream_kind {
	UPSTREAM_NONE,
	UPSTREAM_HTTP,
	UPSTREAM_SOCKS,
};

struct upstream {
	enum upstream_kind kind;
	struct destination at;
	char *user, *password; /* both or neither */
};

/*
 * [http|socks5|socks5h://][USER[:PASSWORD]@]HOST[:PORT]. Like the next two it makes no system
 * call, and no error repeats the URL.
 */
int upstream_parse(const char *url, struct upstream *upstream, struct error *err);
/* Whether a no_proxy list of names, suffixes, addresses and ranges covers `to`. */
bool upstream_is_bypassed(const char *no_proxy, const struct destination *to);
/* From http_proxy for a plain request or https_proxy for a tunnel, else all_proxy. */
int upstream_choose(const struct strv *env, const struct destination *to, bool tunnel,
		    struct upstream *upstream, struct error *err);

/* A socket to the proxy, which leads on to `to` if that is not NULL. */
int upstream_dial(const struct upstream *upstream, const struct destination *to, struct error *err);
/* Add the Proxy-Authorization line, if there is a login. */
void upstream_authorize(const struct upstream *upstream, struct buf *head);
void upstream_free(struct upstream *upstream);
