#include "sessions/gateway/network/network.h"

#include <pthread.h>

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"
#include "base/url.h"
#include "sandbox/net/proxy.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/audit.h"
#include "sessions/gateway/network/allow_list.h"
#include "sessions/gateway/network/denials.h"
#include "sessions/gateway/network/ports.h"
#include "sessions/gateway/network/published.h"
#include "sessions/registries/registries.h"

struct network {
	struct listener listener;
	struct proxy proxy;
	struct gateway *gateway;
	struct registry_sources sources;

	pthread_mutex_t lock; /* for all that follows */
	struct buf flags;     /* the file of flags, as it was when `config` was read */
	struct config config;
	char *fault; /* why `config` cannot be used */
	struct strv approved;
};

static void serve(UNUSED struct gateway *gateway, struct listener *self, int connection)
{
	proxy_serve(&CONTAINER_OF(self, struct network, listener)->proxy, connection);
}

static struct network *network_of(const struct gateway *gateway)
{
	struct listener **listener = gateway->listeners.items;

	while ((*listener)->serve != serve)
		listener++;
	return CONTAINER_OF(*listener, struct network, listener);
}

/* By content: two quick replacements can have the same inode, size and time. */
static bool flags_changed(struct network *network)
{
	auto_free char *path = session_flags_path(network->gateway->session);
	auto_buf now = { 0 };

	fs_read(AT_FDCWD, path, CONFIG_MAX_BYTES, &now, NULL);
	bool changed = !str_eq(buf_str(&now), buf_str(&network->flags));
	buf_truncate(&network->flags, 0);
	buf_add_str(&network->flags, buf_str(&now));
	return changed;
}

static void read_settings(struct network *network)
{
	const struct gateway *gateway = network->gateway;
	auto_error err = { 0 };

	config_free(&network->config);
	str_set(&network->fault, NULL);
	if (session_settings(gateway->store, gateway->session, &network->config, &err) < 0)
		network->fault = str_format("the settings are faulty: %s", err.message);
}

/* Brings the settings up to date. The caller unlocks. */
static void lock_settings(struct network *network)
{
	pthread_mutex_lock(&network->lock);
	if (flags_changed(network) || network->fault)
		read_settings(network);
}

static const struct sandbox_settings *current_settings(const struct network *network)
{
	return network->gateway->keeps_config ? &network->gateway->config->sandbox
					      : &network->config.sandbox;
}

static void decide(struct network *network, const struct destination *to,
		   struct admission *admission)
{
	struct network_rules rules = { current_settings(network), &network->sources,
				       &network->approved };

	lock_settings(network);
	if (network->fault)
		*admission = (struct admission){ .rule = str_dup(network->fault) };
	else
		admission_decide(&rules, to, admission);
	if (admission->verdict == ADMISSION_UNLISTED && rules.settings->registries.on &&
	    registry_sources_lack_npm(&network->sources)) {
		registries_ask(&network->sources);
		admission_free(admission);
		admission_decide(&rules, to, admission);
	}
	pthread_mutex_unlock(&network->lock);
}

static void record_refusal(const struct workspace *space, enum denial_kind kind, const char *what,
			   const char *rule)
{
	denials_record(space, kind, what, rule);
	audit_record(space, AUDIT_CONNECTION, what, false);
}

static void record_dialling(struct proxy *proxy, const struct destination *to)
{
	auto_free char *what = destination_text(to);

	audit_record(&CONTAINER_OF(proxy, struct network, proxy)->gateway->session->space,
		     AUDIT_CONNECTION, what, true);
}

static int forbid(const struct network *network, const struct destination *to, const char *rule,
		  struct error *refusal)
{
	auto_free char *what = destination_text(to);

	record_refusal(&network->gateway->session->space, DENIAL_FORBIDDEN_CONNECTION, what, rule);
	return err_set(refusal, "%s is blocked: %s. %s", what, rule,
		       network->gateway->config->sandbox.review
			       ? "Nothing can lift that for this session."
			       : "Only a change of the settings can lift that.");
}

static bool is_loopback(const char *host)
{
	return str_in(host, ARGV("localhost", "127.0.0.1", "[::1]", "::1"));
}

/* Whether no domain rule can open the host's loopback, though --host-port may. */
static bool needs_host_port(struct network *network)
{
	const struct sandbox_settings *settings = current_settings(network);

	lock_settings(network);
	bool needs = !settings->local_network.on && !settings->review &&
		     settings->local_network.origin.layer != LAYER_FLOOR;
	pthread_mutex_unlock(&network->lock);
	return needs;
}

static int refer_to_host_port(const struct network *network, const struct destination *to,
			      const char *rule, struct error *refusal)
{
	const struct session *session = network->gateway->session;
	auto_free char *what = destination_text(to);

	record_refusal(&session->space, DENIAL_LOOPBACK, what, rule);
	return err_set(refusal,
		       "%s is blocked: %s. From the next start, localhost:%d works without the "
		       "proxy if the user runs: sessions allow %s --host-port %d",
		       what, rule, to->port, session->row.name, to->port);
}

static int admit(struct proxy *proxy, const struct destination *to, enum address_scope *widest,
		 struct error *refusal)
{
	struct network *network = CONTAINER_OF(proxy, struct network, proxy);
	auto_free char *what = destination_text(to);
	AUTO(admission) admission = { 0 };

	decide(network, to, &admission);
	*widest = admission.widest;
	if (admission.verdict == ADMISSION_ALLOWED)
		return 0;
	if (admission.verdict == ADMISSION_FORBIDDEN)
		return forbid(network, to, admission.rule, refusal);
	if (is_loopback(to->host) && needs_host_port(network))
		return refer_to_host_port(network, to, admission.rule, refusal);
	record_refusal(&network->gateway->session->space, DENIAL_CONNECTION, what, admission.rule);
	return err_set(refusal,
		       "%s is blocked: %s. To ask: sessions request --domain %s --reason WHY", what,
		       admission.rule, what);
}

static void refuse_address(struct proxy *proxy, const struct destination *to, const char *address,
			   enum address_scope scope, struct error *refusal)
{
	static const char *const reasons[] = {
		[SCOPE_LOCAL] = "a local address, and sandbox.network.allowLocalNetwork is off",
		[SCOPE_METADATA] = "a link-local or metadata address",
		[SCOPE_NO_HOST] = "an unspecified, multicast or reserved address",
	};
	auto_free char *rule = str_format("%s is %s", address, reasons[scope]);
	struct network *network = CONTAINER_OF(proxy, struct network, proxy);

	if (is_loopback(address) && needs_host_port(network))
		refer_to_host_port(network, to, rule, refusal);
	else
		forbid(network, to, rule, refusal);
}

static void malformed(struct proxy *proxy, const char *text, const char *why)
{
	const struct network *network = CONTAINER_OF(proxy, struct network, proxy);

	denials_record(&network->gateway->session->space, DENIAL_FORBIDDEN_CONNECTION, text, why);
	audit_record(&network->gateway->session->space, AUDIT_CONNECTION, "(a malformed address)",
		     false);
}

static bool has_host_port(const struct sandbox_settings *settings, int port)
{
	VEC_EACH(rule, &settings->host_ports)
		if (strtol(rule->text, NULL, 10) == port)
			return true;
	return false;
}

static char *host_port_blocker(const struct network *network, int port)
{
	const struct sandbox_settings *settings = current_settings(network);

	if (network->fault)
		return str_dup(network->fault);
	if (!settings->network.on)
		return admission_toggle_off("allowNetwork", &settings->network);
	return has_host_port(settings, port) ? NULL : str_dup("its --host-port was dropped");
}

static bool guard_host_port(struct gateway *gateway, int port)
{
	struct network *network = network_of(gateway);
	AUTO(destination) to = { str_dup("localhost"), port };

	lock_settings(network);
	auto_free char *rule = host_port_blocker(network, port);
	pthread_mutex_unlock(&network->lock);
	return !rule || forbid(network, &to, rule, NULL) == 0;
}

static bool is_on_loopback(const struct registry_source *source, struct destination *to)
{
	auto_free char *text = registry_destination(source);

	return destination_parse(text, 0, to, NULL) == 0 &&
	       str_in(to->host, ARGV("localhost", "127.0.0.1"));
}

static bool guard_registry_port(struct gateway *gateway, int port)
{
	struct network *network = network_of(gateway);

	VEC_EACH(source, &network->sources) {
		AUTO(destination) to = { 0 };
		enum address_scope widest = SCOPE_PUBLIC;

		if (!is_on_loopback(source, &to) || to.port != port)
			continue;
		if (admit(&network->proxy, &to, &widest, NULL) < 0)
			return false;
		if (widest < SCOPE_LOCAL)
			refuse_address(&network->proxy, &to, to.host, SCOPE_LOCAL, NULL);
		return widest >= SCOPE_LOCAL;
	}
	return false;
}

/* Programs do not ask the proxy for their own loopback, so a registry there needs its port. */
static int open_registries(struct network *network, struct error *err)
{
	struct gateway *gateway = network->gateway;
	const struct sandbox_settings *settings = &gateway->config->sandbox;

	if (settings->registries.on)
		registries_find(&network->sources);
	VEC_EACH(source, &network->sources) {
		AUTO(destination) to = { 0 };

		/* This fails if the port is forwarded already. */
		if (is_on_loopback(source, &to))
			ports_reach_host(gateway, to.port, guard_registry_port, NULL);
	}
	return registries_point(&network->sources, gateway->session->space.home, err);
}

static int open_ports(struct gateway *gateway, struct error *err)
{
	const struct sandbox_settings *settings = &gateway->config->sandbox;
	auto_strv seen = { 0 };

	VEC_EACH(rule, &settings->host_ports) {
		int port = (int)strtol(rule->text, NULL, 10);

		if (!strv_has(&seen, rule->text) &&
		    ports_reach_host(gateway, port, guard_host_port, err) < 0)
			return err_wrap(err, "--host-port %d", port);
		strv_add(&seen, rule->text);
	}
	return gateway->network_only ? 0 : published_open(gateway, err);
}

static void turn_away(UNUSED struct listener *self, int connection)
{
	proxy_turn_away(connection);
}

static void release(struct listener *self)
{
	struct network *network = CONTAINER_OF(self, struct network, listener);

	strv_free(&network->proxy.env);
	registry_sources_free(&network->sources);
	buf_free(&network->flags);
	config_free(&network->config);
	free(network->fault);
	strv_free(&network->approved);
	free(network);
}

int network_open(struct gateway *gateway, struct error *err)
{
	struct network *network = mem_alloc(sizeof(*network));

	*network = (struct network){
		.listener = { .socket = ports_listen_inside(gateway, NETWORK_PROXY_PORT, err),
			      .max_connections = PROXY_MAX_CONNECTIONS,
			      .serve = serve,
			      .turn_away = turn_away,
			      .release = release },
		.proxy = { .admit = admit,
			   .refuse_address = refuse_address,
			   .malformed = malformed,
			   .dials = record_dialling },
		.gateway = gateway,
		.lock = PTHREAD_MUTEX_INITIALIZER,
	};
	gateway_add(gateway, &network->listener);
	if (network->listener.socket < 0)
		return -1;
	strv_add_all(&network->proxy.env, proc_environ());
	/* In this order, so that no change of the flags falls between the two. */
	flags_changed(network);
	read_settings(network);
	return open_ports(gateway, err) < 0 ? -1 : open_registries(network, err);
}

int network_allow_for_now(struct gateway *gateway, const char *domain, struct error *err)
{
	struct network *network = network_of(gateway);
	AUTO(admission) admission = { .verdict = ADMISSION_UNLISTED };
	AUTO(destination) to = { 0 };

	if (domain_rule_check(domain, err) < 0)
		return -1;
	/* A wildcard may be forbidden only in part, which each connection finds out. */
	if (destination_parse(domain, HTTPS_PORT, &to, NULL) == 0)
		decide(network, &to, &admission);
	if (admission.verdict == ADMISSION_FORBIDDEN)
		return err_set(err, "%s stays blocked: %s", domain, admission.rule);
	pthread_mutex_lock(&network->lock);
	strv_add_unique(&network->approved, domain);
	pthread_mutex_unlock(&network->lock);
	return 0;
}

/* How each kind of program inside is told about the proxy. */

void network_env(struct strv *env)
{
	auto_free char *url = str_format("http://127.0.0.1:%d", NETWORK_PROXY_PORT);
	const char *const *proxies =
		ARGV("http_proxy", "HTTP_PROXY", "https_proxy", "HTTPS_PROXY", "all_proxy",
		     "ALL_PROXY", "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY");
	auto_free char *java = str_format("-Dhttp.proxyHost=127.0.0.1 -Dhttp.proxyPort=%d "
					  "-Dhttps.proxyHost=127.0.0.1 -Dhttps.proxyPort=%d "
					  "-Daether.connector.http.useSystemProperties=true%s%s",
					  NETWORK_PROXY_PORT, NETWORK_PROXY_PORT,
					  strv_get_env(env, "JAVA_TOOL_OPTIONS") ? " " : "",
					  str_or(strv_get_env(env, "JAVA_TOOL_OPTIONS"), ""));

	/* Offline too: a refusal with its reason is of more use than a failed lookup. */
	for (; *proxies; proxies++)
		strv_set_env(env, *proxies, url);
	strv_set_env(env, "no_proxy", "localhost,127.0.0.1,::1,0.0.0.0");
	strv_set_env(env, "NO_PROXY", "localhost,127.0.0.1,::1,0.0.0.0");
	strv_set_env(env, "NODE_USE_ENV_PROXY", "1");
	strv_set_env(env, "JAVA_TOOL_OPTIONS", java);
}
