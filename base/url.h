/* The parts of URLs that decide where a request goes. The caller owns the results. */
#pragma once

#include <stdbool.h>

enum { HTTP_PORT = 80, HTTPS_PORT = 443 };

/* Split HOST[:PORT] or [IPV6][:PORT]. The host comes in lower case; no port gives 0. */
bool url_split_host(const char *authority, char **host, int *port);
/* The reverse. */
char *url_join_host(const char *host, int port);
/*
 * "scheme://host[:port]" of an http or https URL, in lower case and without a default port.
 * NULL for any other URL, and for one with user info or anything else that parsers disagree on.
 */
char *url_origin(const char *url);
/* `url` without its final slashes, if it has an origin and a path can be appended; else NULL. */
char *url_base(const char *url);
/* `text` as one path segment or query value. */
char *url_encode(const char *text);
