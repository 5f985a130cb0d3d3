#include "sessions/probe/testbed.h"

#include <string.h>

#include "base/path.h"
#include "base/str.h"
#include "sessions/policy/confine.h"
#include "sessions/supervisor/gateway_process.h"

int testbed_open(struct testbed *testbed, const struct store *store, const struct session *session,
		 const struct config *config, bool with_gateway, struct error *err)
{
	testbed->session = session;
	confine_env(session, &config->sandbox, &testbed->env);
	if (!session->row.sandboxed)
		return sandbox_start_unconfined(&testbed->sandbox, err);
	if (confine_policy(store, session, &config->sandbox, &testbed->policy, err) < 0 ||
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

int testbed_attempt(struct testbed *testbed, enum attempt_kind kind, const char *proof,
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

bool testbed_grants(const struct testbed *testbed, const char *path, enum sandbox_access access)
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

void testbed_free(struct testbed *testbed)
{
	sandbox_free(&testbed->sandbox);
	gateway_free(&testbed->gateway);
	sandbox_policy_free(&testbed->policy);
	strv_free(&testbed->env);
}
