#include "sessions/confine.h"

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"
#include "sandbox/env.h"
#include "sessions/gateway/credentials.h"
#include "sessions/gateway/network.h"
#include "worktree/git.h"

static char *inside_path(void)
{
	return str_format(SANDBOX_BIN_DIR ":%s",
			  str_or(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"));
}

int confine_policy(const struct store *store, const struct session *session,
		   const struct sandbox_settings *settings, struct sandbox_policy *policy,
		   struct error *err)
{
	const struct workspace *space = &session->space;
	struct workspace_place place = workspace_usual_place(space);
	auto_free char *gateway = gateway_folder(space);

	(void)store;
	(void)settings;

	if (workspace_check(space, &place, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->home, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->tmp, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, gateway, 0700, err) < 0)
		return -1;
	workspace_grant(space, &place, SANDBOX_WRITE, policy);
	sandbox_policy_grant(policy, space->home, space->home, SANDBOX_WRITE);
	sandbox_policy_grant(policy, gateway, GATEWAY_INSIDE, SANDBOX_READ);
	strv_add(&policy->hidden, session->row.repo_path);
	policy->home = str_dup(space->home);
	policy->tmp = str_dup(space->tmp);
	policy->path = inside_path();
	return 0;
}

void confine_env(const struct store *store, const struct session *session,
		 const struct sandbox_settings *settings, struct strv *env)
{
	auto_free char *id = str_format("%lld", (long long)session->row.id);

	if (session->row.sandboxed) {
		auto_free char *path = inside_path();

		sandbox_env_filter(proc_environ(), env);
		strv_set_env(env, "HOME", session->space.home);
		strv_set_env(env, "PATH", path);
		(void)store;
		network_env(settings, env);
		credentials_env(session, settings, env);
	} else {
		git_user_env(env);
	}
	strv_set_env(env, "SESSIONS_NAME", session->row.name);
	strv_set_env(env, "SESSIONS_ID", id);
}
