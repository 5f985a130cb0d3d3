#include "sessions/gateway/credentials/gh_service.h"

#include <string.h>

#include "base/fs.h"
#include "base/str.h"
#include "base/wire.h"
#include "pr/gh_routes.h"
#include "pr/token.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/credentials/brokerage.h"
#include "sessions/gateway/credentials/credentials.h"
#include "sessions/gateway/network/denials.h"
#include "sessions/pull_request/remotes.h"

#define GH_SOCKET "gh.sock"
#define GH_FOLDER "gh"

enum { MAX_CONNECTIONS = 32 };

/* Without the version, gh tries to migrate the folder, which is read-only. */
static const char gh_config[] =
	"version: \"1\"\nhttp_unix_socket: " GATEWAY_INSIDE "/" GH_SOCKET "\n";

struct gh_service {
	struct brokerage brokerage;
	struct gh_routes routes;
};

/* The settings may have been tightened since the start. */
static int check_allowed(const struct gateway *gateway, struct error *err)
{
	AUTO(config) now = { 0 };

	if (session_settings(gateway->store, gateway->session, &now, err) < 0)
		return -1;
	return credentials_check_gh(&now.sandbox, err);
}

static int find_route(const struct gh_service *service, const char *host, const char *path,
		      struct broker_route *route, struct error *err)
{
	const struct gh_route *found = gh_routes_match(&service->routes, host, path, &route->url);
	AUTO(token) token = { 0 };

	if (!found)
		return err_refuse(err, "gh reaches only the API of a GitHub that one of the "
				       "repository's remotes is on");
	if (check_allowed(service->brokerage.gateway, err) < 0 ||
	    token_for_github(found->origin, found->token_env, &token, err) < 0)
		return -1;
	if (!token.secret)
		return err_set(err, "the host has no token for %s: there, %s", found->login,
			       token.source);
	route->header = str_dup("Authorization: Bearer ");
	route->secret = STEAL(token.secret);
	return 0;
}

static int route_request(struct broker *self, const char *host, const char *path,
			 struct broker_route *route, struct error *err)
{
	const struct gh_service *service = CONTAINER_OF(self, struct gh_service, brokerage.broker);
	int result = find_route(service, host, path, route, err);

	audit_record(&service->brokerage.gateway->session->space, AUDIT_CONNECTION, host,
		     result == 0);
	if (result == 0)
		return 0;
	if (err->kind == ERROR_REFUSED)
		denials_record(&service->brokerage.gateway->session->space,
			       DENIAL_FORBIDDEN_CONNECTION, host, err->message);
	return -1;
}

static void release(struct listener *self)
{
	struct gh_service *service = CONTAINER_OF(self, struct gh_service, brokerage.listener);

	gh_routes_free(&service->routes);
	free(service);
}

/* gh will not talk to a host unless it has some token for it. */
static int write_config(int folder, const struct gh_routes *routes, struct error *err)
{
	auto_strv logins = { 0 };
	auto_buf hosts = { 0 };

	VEC_EACH(route, routes)
		strv_add_unique(&logins, route->login);
	VEC_EACH(login, &logins)
		buf_format(&hosts, "\"%s\":\n    oauth_token: added-outside-the-sandbox\n", *login);
	if (fs_mkdirs(folder, GH_FOLDER, 0700, err) < 0 ||
	    fs_create(folder, GH_FOLDER "/config.yml", gh_config, strlen(gh_config), 0600, err) < 0)
		return -1;
	return fs_create(folder, GH_FOLDER "/hosts.yml", buf_str(&hosts), hosts.len, 0600, err);
}

int gh_service_open(struct gateway *gateway, struct error *err)
{
	AUTO(forge_access) access = { 0 };

	if (forge_access_open(&access, gateway->store, &gateway->config->forges,
			      gateway->session->row.host_git_dir, err) < 0)
		return -1;
	int socket = wire_listen(gateway->folder, GH_SOCKET, err);
	if (socket < 0)
		return -1;
	struct gh_service *service = mem_alloc(sizeof(*service));
	*service = (struct gh_service){
		.brokerage.listener = { .socket = socket,
					.max_connections = MAX_CONNECTIONS,
					.release = release },
		.brokerage.broker.route = route_request,
	};
	brokerage_add(gateway, &service->brokerage);
	gh_routes_find(&access.context, &service->routes);
	if (!service->routes.len)
		strv_add(&gateway->notes,
			 "sandbox.credentials.authenticateGh is on, but no remote is on GitHub. "
			 "Name an Enterprise server in the `forges` setting.");
	return write_config(gateway->folder, &service->routes, err);
}

void gh_service_env(struct strv *env)
{
	strv_set_env(env, "GH_CONFIG_DIR", GATEWAY_INSIDE "/" GH_FOLDER);
	strv_set_env(env, "GH_NO_UPDATE_NOTIFIER", "1");
}
