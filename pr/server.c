#include "pr/server.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/str.h"
#include "base/units.h"
#include "base/url.h"
#include "pr/cache.h"

enum {
	MAX_ATTEMPTS = 3,
	MAX_STRIKES = 2,
	RETRY_PAUSE_MS = 200,
	MAX_RATE_WAIT = 10,      /* seconds, over all requests */
	UNSTATED_RATE_WAIT = 60, /* seconds */
	MAX_PAGES = 20,
	PAGE_SIZE = 50,
};

struct call {
	const char *url;
	const char *body; /* NULL for a GET */
	bool creates;
};

/* What one try at a request came to. All but the first leave the error set. */
enum attempt {
	ATTEMPT_ANSWERED,
	ATTEMPT_REFUSED, /* other requests may still work */
	ATTEMPT_FLAKY,
	ATTEMPT_THROTTLED,
	ATTEMPT_OUTAGE, /* no request will work for now */
};

struct forge_server *server_find(struct forge_servers *servers, const struct forge_driver *driver,
				 const char *api, const char *token_env)
{
	for (struct forge_server *known = servers->first; known; known = known->next)
		if (known->driver == driver && str_eq(known->api, api) &&
		    str_eq(known->token_env, token_env))
			return known;
	struct forge_server *server = mem_alloc(sizeof(*server));
	server->driver = driver;
	server->api = str_dup(api);
	server->origin = url_origin(api);
	server->token_env = str_dup(token_env);
	server->next = servers->first;
	servers->first = server;
	return server;
}

void forge_servers_free(struct forge_servers *servers)
{
	while (servers->first) {
		struct forge_server *server = servers->first;

		servers->first = server->next;
		free(server->api);
		free(server->origin);
		free(server->token_env);
		free(server->outage);
		free(server->cache_dir);
		token_free(&server->token);
		http_client_free(&server->client);
		free(server);
	}
}

static bool header_number(const struct http_reply *reply, const char *name, int64_t *number)
{
	const char *value = http_header(reply, name);

	return value && str_to_int(value, number) && *number >= 0 && *number <= UINT32_MAX;
}

/* The seconds for which a rate limit asks us to stay away, or 0 if this is no rate limit. */
static int64_t rate_wait(const struct http_reply *reply)
{
	int64_t number = 0;

	if (reply->status != STATUS_FORBIDDEN && reply->status != STATUS_TOO_MANY)
		return 0;
	if (header_number(reply, "retry-after", &number))
		return number ? number : 1;
	if (header_number(reply, "ratelimit-reset", &number) && reply->status == STATUS_TOO_MANY)
		return number > time(NULL) ? number - time(NULL) : 1;
	bool spent = str_eq(http_header(reply, "x-ratelimit-remaining"), "0");
	if (spent && header_number(reply, "x-ratelimit-reset", &number))
		return number > time(NULL) ? number - time(NULL) : 1;
	if (spent || reply->status == STATUS_TOO_MANY || strcasestr(reply->body.data, "rate limit"))
		return UNSTATED_RATE_WAIT;
	return 0;
}

/* Forges give a sentence, a list of them, or details beside the sentence. */
static void add_reasons(const cJSON *value, struct strv *reasons)
{
	if (cJSON_IsString(value))
		strv_add(reasons, value->valuestring);
	for (const cJSON *item = value ? value->child : NULL; item; item = item->next) {
		const char *text =
			str_or(cJSON_GetStringValue(item), json_get_string(item, "message"));
		auto_free char *printed = json_print(item);

		if (text)
			strv_add(reasons, text);
		else
			strv_format(reasons, "%s%s%s", str_or(item->string, ""),
				    item->string ? " " : "", printed);
	}
}

static void describe_status(const struct forge_server *server, const struct http_reply *reply,
			    struct error *err)
{
	auto_json cJSON *body = NULL;
	auto_strv reasons = { 0 };

	json_parse(reply->body.data, reply->body.len, &body, NULL);
	for (const char *const *key = ARGV("message", "errors", "error"); *key; key++)
		add_reasons(json_get(body, *key), &reasons);
	auto_free char *joined = strv_join(&reasons, ": ");
	/* Before it is shortened, which could leave half of a token. */
	auto_free char *message = token_redact(&server->token, str_or(joined, "no reason given"));
	error_set(err, ERROR_FAILURE, "%s answered %ld (%.*s)", server->origin, reply->status,
		  SERVER_MAX_QUOTED, message);
}

static void hint_token(const struct token *token, struct error *err)
{
	if (token->secret)
		error_append(
			err,
			"check that the token from %s is valid and has access to pull requests",
			token->source);
	else
		error_append(err, "no token was sent: %s", token->source);
}

static enum attempt judge_status(const struct forge_server *server, const struct http_reply *reply,
				 struct error *err)
{
	int64_t wait = rate_wait(reply);

	describe_status(server, reply, err);
	if (wait) {
		auto_free char *until = units_time(time(NULL) + wait);

		error_append(err, "the rate limit lasts until %s", until);
		if (!server->token.secret)
			hint_token(&server->token, err);
		return ATTEMPT_THROTTLED;
	}
	if (reply->status == STATUS_UNAUTHORIZED || reply->status == STATUS_FORBIDDEN ||
	    reply->status == STATUS_NOT_FOUND)
		hint_token(&server->token, err);
	if (reply->status == STATUS_UNAUTHORIZED)
		return ATTEMPT_OUTAGE;
	return reply->status >= STATUS_SERVER_ERROR ? ATTEMPT_FLAKY : ATTEMPT_REFUSED;
}

bool server_has_token(struct forge_server *server)
{
	auto_error err = { 0 };

	if (!server->token.source &&
	    server->driver->find_token(server->origin, server->token_env, &server->token, &err) < 0)
		server->outage = STEAL(err.message);
	return server->token.secret;
}

/* A reply that the server declares unchanged comes from the cache, and looks like any other. */
static int exchange(struct forge_server *server, const struct call *call, struct http_reply *reply,
		    struct error *err)
{
	const char *token = server->token.secret;
	auto_free char *secret =
		token ? str_format("%s%s", server->driver->token_header, token) : NULL;
	AUTO(cache_entry) cached = { 0 };
	auto_strv headers = { 0 };

	strv_add_all(&headers, server->driver->headers);
	if (call->body)
		strv_add(&headers, "Content-Type: application/json");
	else if (server->cache_dir)
		cache_load(server->cache_dir, call->url, token, &cached);
	if (cached.etag)
		strv_format(&headers, "If-None-Match: %s", cached.etag);
	const struct http_request request = {
		.url = call->url,
		.body = call->body,
		.headers = strv_argv(&headers),
		.secret_header = secret,
		.secret_origin = server->origin,
		.timeout_ms = server->timeout_ms,
	};
	if (http_send(&server->client, &request, reply, err) < 0)
		return -1;
	if (reply->status == STATUS_NOT_MODIFIED && cached.etag) {
		cache_reuse(&cached, reply);
		reply->status = STATUS_OK;
	} else if (reply->status == STATUS_OK && cached.path) {
		cache_save(&cached, reply, token);
	}
	return 0;
}

static enum attempt attempt(struct forge_server *server, const struct call *call,
			    struct http_reply *reply, struct error *err)
{
	long wanted = call->creates ? STATUS_CREATED : STATUS_OK;

	if (exchange(server, call, reply, err) == 0)
		return reply->status == wanted ? ATTEMPT_ANSWERED
					       : judge_status(server, reply, err);
	reply->status = 0;
	if (err->errnum == ECONNRESET)
		return ATTEMPT_FLAKY;
	return err->errnum ? ATTEMPT_OUTAGE : ATTEMPT_REFUSED;
}

/* Wait before another try, unless there is no point in one. */
static bool pause_for_retry(struct forge_server *server, enum attempt result, int tries,
			    const struct http_reply *reply)
{
	int64_t wait = rate_wait(reply);

	if (tries == MAX_ATTEMPTS)
		return false;
	if (result == ATTEMPT_FLAKY) {
		clock_sleep_ms((int64_t)RETRY_PAUSE_MS * tries);
		return true;
	}
	if (result != ATTEMPT_THROTTLED || server->waited + wait > MAX_RATE_WAIT)
		return false;
	server->waited += wait;
	clock_sleep_ms(wait * 1000);
	return true;
}

static int fetch(struct forge_server *server, const struct call *call, struct http_reply *reply,
		 struct error *err)
{
	auto_error cause = { 0 };
	enum attempt result = ATTEMPT_ANSWERED;
	int tries = 0;

	server_has_token(server);
	if (server->outage)
		return err_set(err, "%s", server->outage);
	do {
		result = attempt(server, call, reply, &cause);
		if (result == ATTEMPT_ANSWERED)
			return 0;
		/* It may have been carried out all the same. */
		if (call->creates && result == ATTEMPT_FLAKY)
			break;
	} while (pause_for_retry(server, result, ++tries, reply));
	auto_free char *message = token_redact(&server->token, cause.message);
	/* One address that always fails should not hide the answers of all the others. */
	if (result == ATTEMPT_FLAKY ? ++server->strikes >= MAX_STRIKES : result != ATTEMPT_REFUSED)
		server->outage = str_dup(message);
	return err_set(err, "%s", message);
}

static int fetch_json(struct forge_server *server, const struct call *call,
		      struct http_reply *reply, cJSON **json, struct error *err)
{
	if (fetch(server, call, reply, err) < 0)
		return -1;
	/* The parser's message quotes the text, which could be part of an echoed token. */
	if (json_parse(reply->body.data, reply->body.len, json, NULL) < 0)
		return err_set(err, "%s sent a malformed reply: it is not valid JSON",
			       server->origin);
	return 0;
}

static int ask(struct forge_server *server, const struct call *call, struct server_answer *answer,
	       struct error *err)
{
	AUTO(http_reply) reply = { 0 };

	server_answer_free(answer);
	int result = fetch_json(server, call, &reply, &answer->json, err);
	answer->status = reply.status;
	return result;
}

int server_get(struct forge_server *server, const char *path, struct server_answer *answer,
	       struct error *err)
{
	auto_free char *url = str_format("%s%s", server->api, path);

	return ask(server, &(struct call){ .url = url }, answer, err);
}

int server_post(struct forge_server *server, const char *path, const cJSON *body,
		struct server_answer *answer, struct error *err)
{
	auto_free char *url = str_format("%s%s", server->api, path);
	auto_free char *text = json_print(body);

	return ask(server, &(struct call){ .url = url, .body = text, .creates = true }, answer,
		   err);
}

int server_query(struct forge_server *server, const char *url, const cJSON *body,
		 struct server_answer *answer, struct error *err)
{
	auto_free char *text = json_print(body);

	return ask(server, &(struct call){ .url = url, .body = text }, answer, err);
}

/* Move one page's entries to `list`, and replace *url with that of the next page, or NULL. */
static int take_page(struct forge_server *server, char **url, struct http_reply *reply, cJSON *list,
		     struct error *err)
{
	auto_free char *current = STEAL(*url);
	auto_json cJSON *page = NULL;

	if (fetch_json(server, &(struct call){ .url = current }, reply, &page, err) < 0)
		return -1;
	if (!cJSON_IsArray(page))
		return err_set(err, "%s sent a malformed reply: %s instead of a list",
			       server->origin, json_kind(page));
	while (page->child)
		json_add(list, NULL, cJSON_DetachItemViaPointer(page, page->child));
	if (http_next_page(reply, url, err) < 0)
		return -1;
	if (!*url && str_or(http_header(reply, "x-next-page"), NULL))
		return err_set(err, "%s has a next page, but gives no link to it", server->origin);
	auto_free char *origin = *url ? url_origin(*url) : NULL;
	if (*url && !str_eq(origin, server->origin))
		return err_set(err, "%s puts the next page on another server, which is not trusted",
			       server->origin);
	return 0;
}

int server_get_list(struct forge_server *server, const char *path, struct server_answer *answer,
		    struct error *err)
{
	auto_free char *url = str_format("%s%s", server->api, path);
	auto_json cJSON *list = json_array();

	for (int page = 1; url; page++) {
		AUTO(http_reply) reply = { 0 };

		if (page > MAX_PAGES)
			return err_set(err, "%s has more than %d pages of answers", server->origin,
				       MAX_PAGES);
		int result = take_page(server, &url, &reply, list, err);
		if (page == 1)
			answer->status = reply.status;
		if (result < 0)
			return page == 1 ? -1 : err_wrap(err, "page %d", page);
	}
	answer->json = STEAL(list);
	return 0;
}

int server_get_page(struct forge_server *server, const char *path, int page,
		    struct server_answer *answer, struct error *err)
{
	auto_free char *paged = str_format("%s%climit=%d&page=%d", path,
					   strchr(path, '?') ? '&' : '?', PAGE_SIZE, page);

	if (server_get(server, paged, answer, err) < 0)
		return page == 1 ? -1 : err_wrap(err, "page %d", page);
	if (!cJSON_IsArray(answer->json))
		return err_set(err, "%s sent a malformed reply: %s instead of a list",
			       server->origin, json_kind(answer->json));
	return 0;
}

void server_answer_free(struct server_answer *answer)
{
	json_free_at(&answer->json);
}
