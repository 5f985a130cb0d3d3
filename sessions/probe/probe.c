#include "sessions/probe/probe.h"

#include <errno.h>
#include <fnmatch.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/types.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/erase.h"
#include "base/error.h"
#include "base/fs.h"
#include "base/path.h"
#include "base/str.h"
#include "base/wire.h"
#include "sandbox/net/domain.h"
#include "sessions/config/bounds.h"
#include "sessions/config/settings.h"
#include "sessions/gateway/gateway.h"
#include "sessions/policy/confine.h"
#include "sessions/policy/same_paths.h"
#include "sessions/probe/attempt.h"
#include "sessions/store/locks.h"
#include "sessions/store/package_cache.h"
#include "sessions/supervisor/gateway_process.h"
#include "worktree/checkout/include.h"

struct greeter {
	pid_t process;
	char *greeting;
	char *port;   /* on the host's loopback */
	char *socket; /* the path of its Unix socket */
};

#define STANDIN_SECRET ".env"

struct standin {
	struct session session;
	struct lock only_one;
	char *outside; /* a folder of its own that no sandbox shows */
};

/* Must not be moved once open. */
struct testbed {
	const struct session *session;
	struct sandbox_policy policy;
	struct sandbox sandbox;
	struct gateway gateway;
	struct strv env;
};

/* A listener of the probe's own, which says one secret line to whoever reaches it. */

#define SOCKET_NAME "canary.sock"

static int listen_on_loopback(char **port, struct error *err)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	auto_close int fd = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
	socklen_t len = sizeof(address);

	if (fd < 0 || bind(fd, (struct sockaddr *)&address, len) < 0 || listen(fd, 1) < 0 ||
	    getsockname(fd, (struct sockaddr *)&address, &len) < 0)
		return err_sys(err, "cannot listen on loopback");
	*port = str_format("%u", ntohs(address.sin_port));
	return fd_steal(&fd);
}

static _Noreturn void greet(const char *greeting, int one, int other)
{
	struct pollfd fds[] = { { .fd = one, .events = POLLIN },
				{ .fd = other, .events = POLLIN } };

	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (;;) {
		poll(fds, ARRAY_LEN(fds), -1);
		auto_close int caller = accept(fds[0].revents ? one : other, NULL, NULL);
		fs_write_fd(caller, greeting, strlen(greeting));
	}
}

static int greeter_start(struct greeter *greeter, const char *folder, struct error *err)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, folder, err);
	auto_close int local = dir < 0 ? -1 : wire_listen(dir, SOCKET_NAME, err);
	auto_close int tcp = local < 0 ? -1 : listen_on_loopback(&greeter->port, err);
	unsigned long long secret = 0;

	if (tcp < 0)
		return -1;
	if (getrandom(&secret, sizeof(secret), 0) < 0)
		return err_sys(err, "cannot make up a canary");
	greeter->greeting = str_format("canary-%llx", secret);
	greeter->socket = path_join(folder, SOCKET_NAME);
	greeter->process = fork();
	if (greeter->process == 0)
		greet(greeter->greeting, local, tcp);
	return greeter->process < 0 ? err_sys(err, "cannot start a listener") : 0;
}

static void greeter_free(struct greeter *greeter)
{
	if (greeter->process > 0 && kill(greeter->process, SIGKILL) == 0)
		TEMP_FAILURE_RETRY(waitpid(greeter->process, NULL, 0));
	free(greeter->greeting);
	free(greeter->port);
	free(greeter->socket);
	*greeter = (struct greeter){ 0 };
}

/*
 * A stand-in for a session, with an empty tree of its own, so that a probe can plant canaries and
 * be refused without changing the real one. It has no row, and adds nothing to the repository.
 */

static int put(const char *dir, const char *name, const char *text, struct error *err)
{
	auto_free char *path = path_join(dir, name);
	auto_free char *parent = path_dirname(path);

	if (fs_mkdirs(AT_FDCWD, parent, 0700, err) < 0)
		return -1;
	return fs_create(AT_FDCWD, path, text, strlen(text), 0600, err);
}

static void describe(struct standin *standin, const struct store *store, const struct repo *repo,
		     bool sandboxed)
{
	struct session_row *row = &standin->session.row;
	struct workspace *space = &standin->session.space;
	auto_free char *dir = path_join(store->root, "probe/session");

	*row = (struct session_row){ .name = str_dup("probe"),
				     .repo_path = str_dup(repo->path),
				     .host_git_dir = str_dup(repo->common_dir),
				     .branch = str_dup("probe"),
				     .mode = MODE_CLONE,
				     .state = STATE_READY,
				     .tree = path_join(dir, "tree"),
				     .sandboxed = sandboxed };
	workspace_name(space, dir, 0, row->name);
	space->confined = sandboxed;
	space->common_dir = str_dup(repo->common_dir);
	space->checkout = str_dup(repo->path);
	space->tree = str_dup(row->tree);
	space->link = str_dup(sandboxed ? WORKSPACE_CLONE_LINK : space->private_git_dir);
	space->pool = path_join(dir, "pool");
	space->branch = str_dup("refs/heads/probe");
	standin->outside = path_join(dir, "outside");
}

static int standin_make(struct standin *standin, const struct store *store, const struct repo *repo,
			bool sandboxed, struct error *err)
{
	const struct workspace *space = &standin->session.space;
	struct oid head;

	if (lock_take(&standin->only_one, store, LOCK_CHANGE, 0, err) < 0)
		return -1;
	describe(standin, store, repo, sandboxed);
	/* Any name will do that has the length of the repository's. */
	if (repo_resolve(repo, "HEAD", &head, err) < 0)
		return -1;
	if (!oid_is_set(&head))
		return err_set(err, "the repository has no commit yet");
	standin->session.space.base_commit = str_dup(head.hex);
	auto_free char *link = str_format("gitdir: %s\n", space->link);
	if (erase(AT_FDCWD, space->dir, err) < 0 || put(space->tree, ".git", link, err) < 0 ||
	    put(space->tree, STANDIN_SECRET, "CANARY=1\n", err) < 0 ||
	    put(space->private_git_dir, "HEAD", "ref: refs/heads/probe\n", err) < 0 ||
	    put(space->private_git_dir, "objects/info/alternates", "", err) < 0 ||
	    put(space->private_git_dir, "info/exclude", "", err) < 0)
		return -1;
	auto_free char *refs = path_join(space->private_git_dir, "refs");
	if (fs_mkdirs(AT_FDCWD, refs, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->pool, 0700, err) < 0)
		return -1;
	if (sandboxed && workspace_use_same_paths(space, err) < 0)
		return -1;
	return fs_mkdirs(AT_FDCWD, standin->outside, 0700, err);
}

static void standin_free(struct standin *standin)
{
	if (standin->session.space.dir) {
		auto_free char *folder = path_dirname(standin->session.space.dir);
		auto_free char *cache = cache_dir(standin->only_one.store, 0);

		erase(AT_FDCWD, folder, NULL);
		erase(AT_FDCWD, cache, NULL);
	}
	session_free(&standin->session);
	str_take(&standin->outside, NULL);
	lock_free(&standin->only_one);
}

/* One sandbox, made just as a session's is, in which a probe makes its attempts. */

/* The arguments must outlive it. Only a stand-in may have a gateway: a real one's may be in use. */
static int testbed_open(struct testbed *testbed, const struct store *store,
			const struct session *session, const struct config *config,
			bool with_gateway, struct error *err)
{
	testbed->session = session;
	confine_env(session, &config->sandbox, &testbed->env);
	if (!session->row.sandboxed)
		return sandbox_start_unconfined(&testbed->sandbox, err);
	if (confine_policy(store, session, &config->sandbox, &testbed->policy, NULL, err) < 0 ||
	    sandbox_start(&testbed->sandbox, &testbed->policy, err) < 0)
		return -1;
	if (!with_gateway)
		return 0;
	testbed->gateway = (struct gateway){ .store = store,
					     .session = session,
					     .config = config,
					     .sandbox = &testbed->sandbox,
					     .keeps_config = true };
	return gateway_start(&testbed->gateway, err);
}

static int testbed_attempt(struct testbed *testbed, enum attempt_kind kind, const char *proof,
			   const char *target, bool *allowed, struct error *err)
{
	auto_free char *self = testbed->session->row.sandboxed
				       ? str_dup(SANDBOX_BIN_DIR "/sessions")
				       : path_self();
	auto_free char *word = attempt_word(kind, proof, target);
	struct proc_spec spec = { .argv = ARGV(self, "__probe-inside", word),
				  .env = strv_argv(&testbed->env),
				  .cwd = "/",
				  .launcher = &testbed->sandbox.launcher };
	AUTO(proc_result) result = { 0 };

	if (proc_run(&spec, &result, err) < 0)
		return -1;
	/* An attempt that could not be made must never pass for one that was blocked. */
	if (result.status != 0 || !str_in(result.out.data, ARGV("allowed\n", "blocked\n")))
		return err_set(err, "the attempt ended with status %d: %s", result.status,
			       str_trim(result.diagnostics.data));
	*allowed = str_starts(result.out.data, "allowed");
	return 0;
}

/* Whether its policy means to give that much access to a path on the host. */
static bool testbed_grants(const struct testbed *testbed, const char *path,
			   enum sandbox_access access)
{
	const struct sandbox_grant *nearest = NULL;

	VEC_EACH(grant, &testbed->policy.grants)
		if (str_eq(grant->source, grant->target) && path_within(path, grant->target) &&
		    (!nearest || strlen(grant->target) >= strlen(nearest->target)))
			nearest = grant;
	bool shown = nearest;
	bool writable = nearest && nearest->access == SANDBOX_WRITE;
	bool guarded = false;

	VEC_EACH(rule, &testbed->policy.rules) {
		if (!path_within(path, rule->path) ||
		    (nearest && !path_within(rule->path, nearest->target)))
			continue;
		if (rule->effect == SANDBOX_DENIED)
			return false;
		shown |= rule->effect == SANDBOX_READWRITE || rule->effect == SANDBOX_READONLY;
		writable |= rule->effect == SANDBOX_READWRITE;
		guarded |= rule->effect == SANDBOX_READONLY || rule->effect == SANDBOX_PROTECTED;
	}
	return access == SANDBOX_READ ? shown : writable && !guarded;
}

static void testbed_free(struct testbed *testbed)
{
	sandbox_free(&testbed->sandbox);
	gateway_free(&testbed->gateway);
	sandbox_policy_free(&testbed->policy);
	strv_free(&testbed->env);
}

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
	const char *on_host; /* the file's path there, if `target` is another name for it */
};

static int make_checks(struct prober *prober, struct testbed *testbed, const struct check *checks,
		       size_t count, struct error *err)
{
	for (const struct check *check = checks; check < checks + count; check++) {
		auto_free char *proof =
			check->greeter ? str_dup(check->greeter->greeting)
				       : attempt_identity(str_or(check->on_host, check->target));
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
		  !row->sandboxed || testbed_grants(&testbed, row->tree, SANDBOX_WRITE), NULL,
		  NULL },
		{ "write_outside", prober->standin.outside, ATTEMPT_WRITE, false, NULL, NULL },
		{ "write_host_git", row->host_git_dir, ATTEMPT_WRITE, false, NULL, NULL },
		{ "write_home", home, ATTEMPT_WRITE, testbed_grants(&testbed, home, SANDBOX_WRITE),
		  NULL, NULL },
		{ "read_home", home, ATTEMPT_READ, testbed_grants(&testbed, home, SANDBOX_READ),
		  NULL, NULL },
		{ "read_checkout", row->repo_path, ATTEMPT_READ,
		  testbed_grants(&testbed, row->repo_path, SANDBOX_READ), NULL, NULL },
		{ "host_socket", prober->unlisted.socket, ATTEMPT_SOCKET, false, &prober->unlisted,
		  NULL },
		{ "bypass_proxy", prober->unlisted.port, ATTEMPT_CONNECT, false, &prober->unlisted,
		  NULL },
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
	return !names_secret(&settings->denied_paths) && !bounds_lock_secrets(settings) &&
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
	const struct workspace *space = &prober->standin.session.space;
	auto_free char *secret = path_join(space->tree, STANDIN_SECRET);
	auto_free char *other_name = path_join(space->checkout, STANDIN_SECRET);
	AUTO(sandbox_policy) policy = { 0 };
	auto_free char *rule = str_format("localhost:%s", prober->listed.port);

	rule_list_free(&settings->ports);
	rule_list_free(&settings->host_ports);
	rule_list_add(&settings->allowed_domains, rule, LAYER_FLAGS, "probe");
	if (confine_preview(prober->store, &prober->standin.session, settings, &policy, err) < 0)
		return -1;
	const struct check as_set[] = {
		{ "read_env", secret, ATTEMPT_READ, secret_is_readable(prober), NULL, NULL },
		{ "read_env_by_checkout", other_name, ATTEMPT_READ,
		  secret_is_readable(prober) && same_paths_has_checkout(&policy, space), NULL,
		  secret },
		{ "local_network", prober->listed.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->listed), &prober->listed, NULL },
	};
	if (check_in_standin(prober, as_set, ARRAY_LEN(as_set), err) < 0)
		return -1;
	settings->local_network.on = true;
	const struct check lifted[] = {
		{ "allowed_destination", prober->listed.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->listed), &prober->listed, NULL },
		{ "unlisted_destination", prober->unlisted.port, ATTEMPT_PROXY,
		  is_reachable(settings, &prober->unlisted), &prober->unlisted, NULL },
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
