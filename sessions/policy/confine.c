#include "sessions/policy/confine.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "sandbox/env.h"
#include "sessions/agents/api_key.h"
#include "sessions/agents/login_store.h"
#include "sessions/gateway/credentials/credentials.h"
#include "sessions/gateway/network/network.h"
#include "sessions/messages/status_socket.h"
#include "sessions/policy/conceal.h"
#include "sessions/policy/git_programs.h"
#include "sessions/policy/guard.h"
#include "sessions/policy/launch_policy.h"
#include "sessions/policy/paths.h"
#include "sessions/policy/program.h"
#include "sessions/policy/same_paths.h"
#include "sessions/policy/tools.h"
#include "sessions/store/package_cache.h"
#include "worktree/git/git.h"
#include "worktree/private/direct.h"
#include "worktree/private/submodule.h"

static char *inside_path(void)
{
	return str_format(SANDBOX_BIN_DIR ":%s:" CREDENTIALS_BIN_DIR,
			  str_or(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"));
}

/* What one session writes, another can send away. So these write nothing that others read. */
static bool is_kept_apart(const struct sandbox_settings *settings)
{
	return settings->review || !settings->network.on;
}

static bool shares_cache(const struct sandbox_settings *settings)
{
	return settings->dev_tools.on && !settings->for_check && !is_kept_apart(settings);
}

static int add_agent(const struct access *access, struct error *err)
{
	bool review = access->settings->review;
	AUTO(agent_preset) preset = { 0 };

	if (agent_preset_of(access->session, &preset, err) < 0)
		return -1;
	if (!preset.name)
		return 0;
	auto_free char *origin = str_format("built in: the installation of %s", preset.name);
	program_add(access, preset.command.items[0], origin);
	if (!login_is_used(access->store, &preset) || (review && preset.login_power))
		return 0;
	/* Untrusted code must not swap the login that every other session uses. */
	login_grant(access->store, &preset, access->policy->home,
		    is_kept_apart(access->settings) ? SANDBOX_READ : SANDBOX_WRITE, access->policy);
	if (review)
		strv_format(&access->policy->notes,
			    "The code under review can read your login to %s. An API key would "
			    "stay outside.",
			    preset.name);
	return 0;
}

/* Each step needs the rules of those before it. */
static int add_rules(const struct access *access, struct error *err)
{
	auto_strv secrets = { 0 };
	auto_strv shared = { 0 };

	if (paths_add(access, err) < 0 || guard_add(access, err) < 0 ||
	    secrets_find(access, &secrets, err) < 0)
		return -1;
	conceal_masks(access, &secrets);
	same_paths_place_home(access);
	if (access->settings->dev_tools.on) {
		tools_add(access, &shared);
		git_programs_add(access);
	}
	if (add_agent(access, err) < 0)
		return -1;
	launch_grant(access);
	guard_sockets(access);
	return same_paths_finish(access, &shared, err);
}

static int build_policy(const struct access *access, struct error *err)
{
	const struct session *session = access->session;
	const struct workspace *space = &session->space;
	struct sandbox_policy *policy = access->policy;
	struct workspace_place place = workspace_usual_place(space);
	auto_free char *cache = cache_dir(access->store, session->row.repo_id);
	auto_free char *gateway = gateway_folder(space);

	workspace_grant(space, &place, SANDBOX_WRITE, policy);
	if (!space->direct)
		sandbox_policy_link(policy, WORKSPACE_GIT_LINK, workspace_git_inside(space));
	sandbox_policy_grant(policy, gateway, GATEWAY_INSIDE, SANDBOX_READ);
	if (shares_cache(access->settings))
		sandbox_policy_grant(policy, cache, CACHE_INSIDE, SANDBOX_WRITE);
	strv_add(&policy->hidden, session->row.repo_path);
	policy->tmp = str_dup(space->tmp);
	policy->path = inside_path();
	return add_rules(access, err);
}

/* Once it is there, it is the agent's to change. */
static void give_git_config(const struct workspace *space)
{
	auto_close int dir = fs_open_dir(AT_FDCWD, space->dir, NULL);

	if (dir >= 0 && fs_exists(dir, WORKSPACE_GLOBAL_CONFIG)) {
		auto_close int home = fs_open_dir(AT_FDCWD, space->home, NULL);

		renameat2(dir, WORKSPACE_GLOBAL_CONFIG, home, ".gitconfig", RENAME_NOREPLACE);
	}
}

int confine_policy(const struct store *store, const struct session *session,
		   const struct sandbox_settings *settings, struct sandbox_policy *policy,
		   struct secret_owners *owners, struct error *err)
{
	const struct workspace *space = &session->space;
	struct workspace_place place = workspace_usual_place(space);
	auto_free char *gateway = gateway_folder(space);

	if (workspace_check(space, &place, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->home, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, space->tmp, 0700, err) < 0 ||
	    fs_mkdirs(AT_FDCWD, gateway, 0700, err) < 0 ||
	    (shares_cache(settings) && cache_prepare(store, session, &policy->notes, err) < 0))
		return -1;
	if (owners && settings->hide_secrets.on)
		secret_owners_begin(owners);
	if (owners && space->direct)
		owners->config_pin = direct_config_pin(space, &policy->notes);
	give_git_config(space);
	submodules_repoint(space);
	if (git_programs_record_filters(store, session, settings, err) < 0)
		return -1;
	return build_policy(&(struct access){ store, session, settings, policy, false, owners },
			    err);
}

int confine_preview(const struct store *store, const struct session *session,
		    const struct sandbox_settings *settings, struct sandbox_policy *policy,
		    struct error *err)
{
	return build_policy(&(struct access){ store, session, settings, policy, true, NULL }, err);
}

/* The user's variables may replace those of tools and caches, but none that the sandbox needs. */
static void confined_env(const struct session *session, const struct sandbox_settings *settings,
			 struct strv *env)
{
	auto_free char *runtime = str_format(SANDBOX_RUNTIME_DIR, geteuid());
	auto_free char *path = inside_path();
	AUTO(agent_preset) preset = { 0 };

	sandbox_env_filter(proc_environ(), env);
	if (settings->dev_tools.on)
		tools_env(session->space.tree, env);
	if (shares_cache(settings))
		cache_env(env);
	strv_set_env(env, "XDG_RUNTIME_DIR", runtime);
	/* Only one user and one group exist inside, so no file can be given to another. */
	strv_set_env(env, "FAKEROOTDONTTRYCHOWN", "1");
	strv_set_env(env, "TAR_OPTIONS", geteuid() == 0 ? "--no-same-owner" : NULL);
	VEC_EACH(name, &settings->env)
		if (getenv(name->text))
			strv_set_env(env, name->text, getenv(name->text));
	strv_set_env(env, "HOME", session->space.home);
	strv_set_env(env, "PATH", path);
	network_env(env);
	credentials_env(session, settings, env);
	if (agent_preset_of(session, &preset, NULL) == 0)
		agent_key_env(&preset, env);
}

/* An environment that was activated in the checkout must give way to the tree's copy. */
static void unconfined_env(const struct workspace *space, struct strv *env)
{
	git_user_env(env);
	for (const char *const *name = ARGV("PATH", "VIRTUAL_ENV"); *name && !space->direct;
	     name++) {
		auto_strv folders = { 0 };
		bool moved = false;

		strv_split(&folders, str_or(getenv(*name), ""), ':');
		VEC_EACH(folder, &folders)
			if (path_within(*folder, space->checkout) &&
			    !path_within(*folder, space->tree) &&
			    fs_has_dir(space->tree, *folder + strlen(space->checkout)))
				moved = path_move(folder, space->checkout, space->tree);
		auto_free char *value = strv_join(&folders, ":");
		if (moved)
			strv_set_env(env, *name, value);
	}
}

void confine_env(const struct session *session, const struct sandbox_settings *settings,
		 struct strv *env)
{
	auto_free char *id = str_format("%lld", (long long)session->row.id);

	if (session->row.sandboxed)
		confined_env(session, settings, env);
	else
		unconfined_env(&session->space, env);
	strv_set_env(env, "SESSIONS_NAME", session->row.name);
	strv_set_env(env, "SESSIONS_ID", id);
	strv_set_env(env, STATUS_SOCKET_VARIABLE,
		     session->row.sandboxed ? NULL : session->space.dir);
}

/* Stands for its id and its name. */
#define NEW_ID "NEW"

void session_preview(const struct store *store, const struct scope *scope, bool sandboxed,
		     struct session *session)
{
	const struct repo *repo = &scope->repo;
	struct workspace *space = &session->space;
	auto_free char *dir = path_join(store->root, "s/" NEW_ID);

	session->row = (struct session_row){ .repo_id = scope->repo_id,
					     .repo_path = str_dup(repo->path),
					     .host_git_dir = str_dup(repo->common_dir),
					     .sandboxed = sandboxed };
	workspace_name(space, dir, 0, NEW_ID);
	space->common_dir = str_dup(repo->common_dir);
	space->checkout = str_dup(repo->path);
	space->tree = path_join(dir, "tree");
	space->link = path_join(repo->common_dir, "worktrees/" NEW_ID);
	space->pool = path_join(store->root, "pools/" NEW_ID);
}
