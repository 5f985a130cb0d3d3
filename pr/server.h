/* One forge's JSON API: its token, retries, rate limits and paging. Internal to pr/. */
#pragma once

#include "base/http.h"
#include "base/json.h"
#include "pr/driver.h"

enum {
	STATUS_OK = 200,
	STATUS_CREATED = 201,
	STATUS_NOT_MODIFIED = 304,
	STATUS_UNAUTHORIZED = 401,
	STATUS_FORBIDDEN = 403,
	STATUS_NOT_FOUND = 404,
	STATUS_CONFLICT = 409,
	STATUS_UNPROCESSABLE = 422,
	STATUS_TOO_MANY = 429,
	STATUS_SERVER_ERROR = 500,
};

enum {
	SERVER_MAX_QUOTED = 200 /* bytes of a forge's own message, in an error */
};

struct forge_server {
	struct forge_server *next;
	const struct forge_driver *driver;
	char *api;
	char *origin;
	char *token_env;
	int64_t timeout_ms;
	char *cache_dir; /* may be NULL */

	struct token token; /* looked for at the first request */
	struct http_client client;
	int64_t waited;   /* seconds, for rate limits */
	unsigned strikes; /* requests that failed in spite of retries */
	char *outage;     /* why the server is not asked again, or NULL */
};

/* The entry of `servers` for the address `api`, which url_origin must accept. Contacts nothing. */
struct forge_server *server_find(struct forge_servers *servers, const struct forge_driver *driver,
				 const char *api, const char *token_env);

struct server_answer {
	cJSON *json;
	long status; /* also after a failure; 0 if there was no reply */
};

/* Read `path` below the API's address. Anything but 200 with JSON is an error. */
int server_get(struct forge_server *server, const char *path, struct server_answer *answer,
	       struct error *err);
/* The same for a list, with all its pages joined. `status` is that of the first page. */
int server_get_list(struct forge_server *server, const char *path, struct server_answer *answer,
		    struct error *err);
/*
 * One page of a list, counted from 1, for a server whose Link header names an address that we may
 * not reach. The server chooses how many a page holds, so only an empty page ends the list.
 */
int server_get_page(struct forge_server *server, const char *path, int page,
		    struct server_answer *answer, struct error *err);
/*
 * Create something at `path`. Anything but 201 with JSON is an error. No redirect is followed, and
 * the request is sent again only after a rate limit, which says that nothing was done.
 */
int server_post(struct forge_server *server, const char *path, const cJSON *body,
		struct server_answer *answer, struct error *err);
/* A POST that only reads, to a whole URL: it wants 200, and is retried as a GET is. */
int server_query(struct forge_server *server, const char *url, const cJSON *body,
		 struct server_answer *answer, struct error *err);
/* Whether requests will carry a token. One that is unusable counts, and fails the first request. */
bool server_has_token(struct forge_server *server);
void server_answer_free(struct server_answer *answer);
