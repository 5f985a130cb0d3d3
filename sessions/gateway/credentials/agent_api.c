#include "sessions/gateway/credentials/agent_api.h"

#include <string.h>

#include "base/str.h"
#include "sessions/agents/api_key.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/credentials/brokerage.h"
#include "sessions/gateway/network/allow_list.h"
#include "sessions/gateway/network/denials.h"
#include "sessions/gateway/network/ports.h"

enum {
	MAX_CONNECTIONS = 64,
	/* A shorter key, as a local server takes, is a word that a model may well say. */
	MIN_BLOTTED_KEY = 16,
};

struct agent_api_service {
	struct brokerage brokerage;
	struct agent_preset preset;
};

/* The upstream needs no rule that allows it, but any rule that forbids it holds. */
static int check_allowed(const struct gateway *gateway, const char *url, struct error *err)
{
	AUTO(destination) to = { 0 };
	AUTO(config) now = { 0 };

	if (destination_of_url(url, &to, err) < 0 ||
	    session_settings(gateway->store, gateway->session, &now, err) < 0)
		return -1;
	auto_free char *rule = admission_forbidding_rule(&now.sandbox, &to);
	auto_free char *what = destination_text(&to);
	audit_record(&gateway->session->space, AUDIT_CONNECTION, what, !rule);
	if (!rule)
		return 0;
	denials_record(&gateway->session->space, DENIAL_FORBIDDEN_CONNECTION, what, rule);
	return err_refuse(err, "%s is blocked: %s", what, rule);
}

/* Whatever host the client names, the key goes to the upstream alone. */
static int route_request(struct broker *self, UNUSED const char *host, const char *path,
			 struct broker_route *route, struct error *err)
{
	const struct agent_api_service *service =
		CONTAINER_OF(self, struct agent_api_service, brokerage.broker);
	const struct agent_preset *preset = &service->preset;
	const char *variable = agent_key_variable(preset);
	auto_free char *upstream = NULL;

	if (!variable)
		return err_refuse(err,
				  "this sandbox was started without %s. On the host, run 'sessions "
				  "stop %s', and start it again with that variable set",
				  preset->api.key_from.items[0],
				  service->brokerage.gateway->session->row.name);
	if (agent_key_upstream(preset, &upstream, err) < 0 ||
	    check_allowed(service->brokerage.gateway, upstream, err) < 0)
		return -1;
	const char *key = str_or(getenv(variable), "");
	bool blotted = strlen(key) >= MIN_BLOTTED_KEY;
	route->url = str_format("%s%s", upstream, path);
	route->header = str_format("%s%s", agent_key_header(preset), blotted ? "" : key);
	route->secret = str_dup(blotted ? key : "");
	return 0;
}

static void release(struct listener *self)
{
	struct agent_api_service *service =
		CONTAINER_OF(self, struct agent_api_service, brokerage.listener);

	agent_preset_free(&service->preset);
	free(service);
}

int agent_api_open(struct gateway *gateway, struct error *err)
{
	AUTO(agent_preset) preset = { 0 };

	if (agent_preset_of(gateway->session, &preset, err) < 0)
		return -1;
	if (!preset.api.key_from.len)
		return 0;
	int socket = ports_listen_inside(gateway, AGENT_API_PORT, err);
	if (socket < 0)
		return err_wrap(err, "cannot offer %s its API", preset.name);
	struct agent_api_service *service = mem_alloc(sizeof(*service));
	*service = (struct agent_api_service){
		.brokerage.listener = { .socket = socket,
					.max_connections = MAX_CONNECTIONS,
					.release = release },
		.brokerage.broker.route = route_request,
		.preset = preset,
	};
	preset = (struct agent_preset){ 0 };
	brokerage_add(gateway, &service->brokerage);
	return 0;
}
