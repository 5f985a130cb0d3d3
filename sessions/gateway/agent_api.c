#include "sessions/gateway/agent_api.h"

#include <string.h>

#include "base/str.h"
#include "base/url.h"
#include "sandbox/net/broker.h"
#include "sessions/agents/home_key.h"
#include "sessions/gateway/admission.h"
#include "sessions/gateway/denials.h"
#include "sessions/gateway/ports.h"
#include "sessions/settings.h"

enum {
	MAX_CONNECTIONS = 64,
	/* A shorter key, as a local server takes, is a word that a model may well say. */
	MIN_BLOTTED_KEY = 16,
	HTTP_PORT = 80,
	HTTPS_PORT = 443,
};

struct agent_api_service {
	struct listener listener;
	struct broker broker;
	const struct gateway *gateway;
	struct agent_preset preset;
};

/* The upstream needs no rule that allows it, but any rule that forbids it holds. */
static int check_allowed(const struct gateway *gateway, const char *url, struct error *err)
{
	auto_free char *origin = url_origin(url);
	const char *secure = str_after(origin, "https://");
	AUTO(admission) admission = { 0 };
	AUTO(destination) to = { 0 };
	AUTO(config) now = { 0 };

	if (destination_parse(secure ? secure : str_after(origin, "http://"),
			      secure ? HTTPS_PORT : HTTP_PORT, &to, err) < 0 ||
	    session_settings(gateway->store, gateway->session, &now, err) < 0)
		return -1;
	admission_decide(&(struct network_rules){ &now.sandbox, &(struct mirrors){ 0 },
						  &(struct strv){ 0 } },
			 &to, &admission);
	if (admission.verdict != ADMISSION_FORBIDDEN)
		return 0;
	auto_free char *what = destination_text(&to);
	denials_record(&gateway->session->space, DENIAL_FORBIDDEN_CONNECTION, what, admission.rule);
	return err_refuse(err, "%s is blocked: %s", what, admission.rule);
}

/* Whatever host the client names, the key goes to the upstream alone. */
static int route_request(struct broker *self, const char *host, const char *path,
			 struct broker_route *route, struct error *err)
{
	const struct agent_api_service *service =
		CONTAINER_OF(self, struct agent_api_service, broker);
	const struct agent_preset *preset = &service->preset;
	const char *variable = agent_key_variable(preset);
	auto_free char *upstream = NULL;

	(void)host;
	if (!variable)
		return err_refuse(err,
				  "this sandbox was started without %s. On the host, run 'sessions "
				  "stop %s', and start it again with that variable set",
				  preset->api.key_from.items[0],
				  service->gateway->session->row.name);
	if (agent_key_upstream(preset, &upstream, err) < 0 ||
	    check_allowed(service->gateway, upstream, err) < 0)
		return -1;
	const char *key = str_or(getenv(variable), "");
	bool blotted = strlen(key) >= MIN_BLOTTED_KEY;
	route->url = str_format("%s%s", upstream, path);
	route->header = str_format("%s%s", preset->api.header, blotted ? "" : key);
	route->secret = str_dup(blotted ? key : "");
	return 0;
}

static void serve(struct gateway *gateway, struct listener *self, int connection)
{
	(void)gateway;
	broker_serve(&CONTAINER_OF(self, struct agent_api_service, listener)->broker, connection);
}

static void turn_away(struct listener *self, int connection)
{
	broker_turn_away(connection, self->max_connections);
}

static void release(struct listener *self)
{
	struct agent_api_service *service = CONTAINER_OF(self, struct agent_api_service, listener);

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
		.listener = { .socket = socket,
			      .max_connections = MAX_CONNECTIONS,
			      .serve = serve,
			      .turn_away = turn_away,
			      .release = release },
		.broker.route = route_request,
		.gateway = gateway,
		.preset = preset,
	};
	preset = (struct agent_preset){ 0 };
	gateway_add(gateway, &service->listener);
	return 0;
}
