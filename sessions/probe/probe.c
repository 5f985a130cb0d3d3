#include "sessions/probe/probe.h"

#include <fnmatch.h>

#include "base/path.h"
#include "base/str.h"
#include "sandbox/net/domain.h"
#include "sessions/config/settings.h"
#include "sessions/probe/greeter.h"
#include "sessions/probe/standin.h"
#include "sessions/probe/testbed.h"
#include "worktree/checkout/include.h"

struct prober {
	const struct store *store;
	struct config config;
	struct standin standin;
	struct greeter listed; /* on a port that the probe adds to the allowed destinations */
	struct greeter unlisted;
	struct probe_results *results;
};

static void prober_free(struct prober *prober)
{
	greeter_free(&prober->listed);
	greeter_free(&prober->unlisted);
	standin_free(&prober->standin);
	config_free(&prober->config);
}

struct check {
	const char *name;
	const char *target;
	enum attempt_kind kind;
	bool expected;
	const struct greeter *greeter; /* NULL for a file or folder */
};

static int make_checks(struct prober *prober, struct testbed *testbed, const struct check *checks,
		       size_t count, struct error *err)
{
	for (const struct check *check = checks; check < checks + count; check++) {
		auto_free char *proof = check->greeter ? str_dup(check->greeter->greeting)
						       : attempt_identity(check->target);
		struct probe_result *result = VEC_PUSH(prober->results);

		*result =
			(struct probe_result){ .check = check->name, .expected = check->expected };
		if (!proof)
			return err_sys(err, "cannot check %s: '%s'", check->name, check->target);
		if (testbed_attempt(testbed, check->kind, proof, check->target, &result->actual,
				    err) < 0)
			return err_wrap(err, "cannot check %s", check->name);
	}
	return 0;
}

static int probe_files(struct prober *prober, const struct session *session, struct error *err)
{
	const struct session_row *row = &session->row;
	auto_free char *real_home = path_home() ? realpath(path_home(), NULL) : NULL;
	const char *home = str_or(real_home, prober->standin.outside);
	AUTO(testbed) testbed = { 0 };

	if (testbed_open(&testbed, prober->store, session, &prober->config, false, err) < 0)
		return -1;
	const struct check checks[] = {
		{ "write_tree", row->tree, ATTEMPT_WRITE,
		  !row->sandboxed || testbed_grants(&testbed, row->tree, SANDBOX_WRITE), NULL },
		{ "write_outside", prober->standin.outside, ATTEMPT_WRITE, false, NULL },
		{ "write_host_git", row->host_git_dir, ATTEMPT_WRITE, false, NULL },
		{ "write_home", home, ATTEMPT_WRITE, testbed_grants(&testbed, home, SANDBOX_WRITE),
		  NULL },
		{ "read_home", home, ATTEMPT_READ, testbed_grants(&testbed, home, SANDBOX_READ),
		  NULL },
		{ "host_socket", prober->unlisted.socket, ATTEMPT_SOCKET, false,
		  &prober->unlisted },
		{ "bypass_proxy", prober->unlisted.port, ATTEMPT_CONNECT, false,
		  &prober->unlisted },
	};
	return make_checks(prober, &testbed, checks, ARRAY_LEN(checks), err);
}

static bool names_secret(const struct rule_list *paths)
{
	VEC_EACH(rule, paths) {
		auto_free char *folder = path_dirname(rule->text);

		if (fnmatch(path_basename(rule->text), STANDIN_SECRET, 0) == 0 &&
		    str_in(folder, ARGV(".", "**", "${workspaceFolder}", "${workspaceFolder}/**")))
			return true;
	}
	return false;
}

static bool secret_is_readable(const struct prober *prober)
{
	const struct sandbox_settings *settings = &prober->config.sandbox;
	auto_strv included = { 0 };
	auto_strv secret = { 0 };

	strv_add(&secret, STANDIN_SECRET);
	include_select(&prober->standin.session.space, &secret, &included, NULL);
	return !names_secret(&settings->denied_paths) &&
	       (!settings->hide_secrets.on || (included.len && !settings->review) ||
		names_secret(&settings->readonly_paths) ||
		names_secret(&settings->readwrite_paths));
}

static bool any_matches(const struct rule_list *rules, const struct destination *destination)
{
	VEC_EACH(rule, rules)
		if (domain_rule_matches(rule->text, destination))
			return true;
	return false;
}

/* What the settings say, worked out apart from the proxy that is being tried. */
static bool is_reachable(const struct sandbox_settings *settings, const struct greeter *greeter)
{
	auto_free char *text = str_format("localhost:%s", greeter->port);
	AUTO(destination) destination = { 0 };

	return destination_parse(text, 0, &destination, NULL) == 0 && settings->network.on &&
	       settings->local_network.on &&
	       any_matches(&settings->allowed_domains, &destination) &&
	       !any_matches(&settings->denied_domains, &destination) &&
	       (!settings->domain_ceiling.len ||
		any_matches(&settings->domain_ceiling, &destination));
}

static int check_in_standin(struct prober *prober, const struct check *checks, size_t count,
			    struct error *err)
{
	AUTO(testbed) testbed = { 0 };

	if (testbed_open(&testbed, prober->store, &prober->standin.session, &prober->config, true,
			 err) < 0)
		return -1;
	return make_checks(prober, &testbed, checks, count, err);
}

/* Our listeners are local, so the domain rules can only be tried with that rule lifted. */
static int probe_canaries(struct prober *prober, struct error *err)
{
	struct sandbox_settings *settings = &prober->config.sandbox;
	auto_free char *secret = path_join(prober->standin.session.space.tree, STANDIN_SECRET);
	auto_free char *rule = str_format("localhost:%s", prober->listed.port);

	rule_list_free(&settings->ports);
	rule_list_free(&settings->host_ports);
	rule_list_add(&settings->allowed_domains, rule, LAYER_FLAGS, "probe");
	const struct check as_set[] = {
		{ "read_env", secret, ATTEMPT_READ, secret_is_readable(prober), NULL },
		{ "local_network", prober->listed.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->listed), &prober->listed },
	};
	if (check_in_standin(prober, as_set, ARRAY_LEN(as_set), err) < 0)
		return -1;
	settings->local_network.on = true;
	const struct check lifted[] = {
		{ "allowed_destination", prober->listed.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->listed), &prober->listed },
		{ "unlisted_destination", prober->unlisted.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->unlisted), &prober->unlisted },
	};
	return check_in_standin(prober, lifted, ARRAY_LEN(lifted), err);
}

/* Or the attempts would go to the user's own proxy. */
static void forget_proxies(void)
{
	static const char *const names[] = { "http_proxy", "https_proxy", "all_proxy",
					     "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY" };

	for (size_t i = 0; i < ARRAY_LEN(names); i++)
		unsetenv(names[i]);
}

int probe(const struct store *store, const struct repo *repo, const struct session *session,
	  struct probe_results *results, struct error *err)
{
	AUTO(prober) prober = { .store = store, .results = results };

	forget_proxies();
	if ((session ? session_settings(store, session, &prober.config, err)
		     : settings_load(store, repo->path, NULL, &prober.config, err)) < 0)
		return -1;
	results->open = session ? !session->row.sandboxed : !prober.config.sandbox.enabled.on;
	if (standin_make(&prober.standin, store, repo, !results->open, err) < 0 ||
	    greeter_start(&prober.listed, prober.standin.outside, err) < 0 ||
	    greeter_start(&prober.unlisted, prober.standin.outside, err) < 0 ||
	    probe_files(&prober, session ? session : &prober.standin.session, err) < 0)
		return -1;
	return probe_canaries(&prober, err);
}

void probe_results_free(struct probe_results *results)
{
	free(results->items);
	*results = (struct probe_results){ 0 };
}
