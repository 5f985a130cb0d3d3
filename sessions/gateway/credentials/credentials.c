#include "sessions/gateway/credentials/credentials.h"

#include <string.h>
#include <unistd.h>

#include "base/fs.h"
#include "base/path.h"
#include "base/stamp.h"
#include "base/str.h"
#include "sessions/gateway/credentials/gh_service.h"
#include "sessions/gateway/credentials/git_service.h"
#include "worktree/git/gitconfig.h"
#include "worktree/git/repo.h"

#define GIT_CONFIG_FILE "gitconfig"

static const char helper_script[] =
	"#!/bin/sh\nexec " SANDBOX_BIN_DIR "/sessions __git-remote -- \"$1\"\n";

static int check(const struct sandbox_settings *settings, const struct toggle *toggle,
		 const char *key, struct error *err)
{
	if (settings->review)
		return err_refuse(err, "a session made with --review has no credentials, and "
				       "reaches no remote");
	if (settings->network.on && toggle->on)
		return 0;
	bool offline = !settings->network.on;
	auto_free char *origin =
		origin_describe(offline ? &settings->network.origin : &toggle->origin);
	if (offline)
		return err_refuse(err, "the session is offline (%s), so it reaches no remote",
				  origin);
	return err_refuse(err, "sandbox.credentials.%s is off (%s)", key, origin);
}

int credentials_check_git(const struct sandbox_settings *settings, struct error *err)
{
	return check(settings, &settings->git_credentials, "authenticateGit", err);
}

int credentials_check_gh(const struct sandbox_settings *settings, struct error *err)
{
	return check(settings, &settings->gh_credentials, "authenticateGh", err);
}

/*
 * Without credentials git is left to the proxy, where it may reach a public remote. Where there is
 * no network at all, the helper is there to say why.
 */
static bool uses_helper(const struct sandbox_settings *settings)
{
	return settings->git_credentials.on || settings->review || !settings->network.on;
}

/* Remembered for as long as the repository's config stays the same, which spares starting git. */
static int list_remotes(const struct workspace *space, struct strv *names, struct error *err)
{
	enum { REMOTES_LIMIT = 1024 * 1024 };
	auto_free char *config = path_join(space->common_dir, "config");
	auto_free char *path = path_join(space->dir, "remotes");
	struct stamp stamp = stamp_settled(AT_FDCWD, config);
	struct stamp remembered = { 0 };
	auto_buf record = { 0 };

	if (fs_read(AT_FDCWD, path, REMOTES_LIMIT, &record, NULL) == 0 &&
	    record.len >= sizeof(stamp))
		memcpy(&remembered, record.data, sizeof(stamp));
	if (stamp_eq(&stamp, &remembered)) {
		buf_drop_front(&record, sizeof(stamp));
		strv_add_records(names, &record);
		return 0;
	}
	if (repo_remote_names(space->common_dir, names, err) < 0)
		return -1;
	buf_truncate(&record, 0);
	buf_add(&record, &stamp, sizeof(stamp));
	strv_to_records(names, &record);
	unlink(path);
	if (fs_create(AT_FDCWD, path, record.data, record.len, 0600, NULL) < 0)
		unlink(path);
	return 0;
}

/* Unlike insteadOf, `vcs` leaves the URLs as they are, and gh and others read those. */
static int write_git_config(const struct gateway *gateway, struct error *err)
{
	auto_strv remotes = { 0 };
	auto_buf file = { 0 };

	if (uses_helper(&gateway->config->sandbox) &&
	    list_remotes(&gateway->session->space, &remotes, err) < 0)
		return -1;
	VEC_EACH(name, &remotes) {
		auto_free char *key = str_format("remote.%s.vcs", *name);

		gitconfig_format(&file, key, "sessions");
	}
	return fs_create(gateway->folder, GIT_CONFIG_FILE, buf_str(&file), file.len, 0600, err);
}

int credentials_open(struct gateway *gateway, struct error *err)
{
	if (!gateway->session->row.sandboxed)
		return 0;
	if (fs_mkdirs(gateway->folder, "bin", 0700, err) < 0 ||
	    fs_create(gateway->folder, "bin/git-remote-sessions", helper_script,
		      strlen(helper_script), 0700, err) < 0 ||
	    write_git_config(gateway, err) < 0 || git_service_open(gateway, err) < 0)
		return err_wrap(err, "cannot set up git's way to the remotes");
	if (credentials_check_gh(&gateway->config->sandbox, NULL) == 0 &&
	    gh_service_open(gateway, err) < 0)
		return err_wrap(err, "cannot set up gh's way to the forge");
	return 0;
}

/* After any settings that the environment holds already. */
static void add_git_setting(struct strv *env, const char *key, const char *value)
{
	int64_t count = 0;

	if (!str_to_int(str_or(strv_get_env(env, "GIT_CONFIG_COUNT"), "0"), &count) || count < 0 ||
	    count > (int64_t)env->len)
		count = 0;
	auto_free char *key_name = str_format("GIT_CONFIG_KEY_%lld", (long long)count);
	auto_free char *value_name = str_format("GIT_CONFIG_VALUE_%lld", (long long)count);
	auto_free char *total = str_format("%lld", (long long)count + 1);
	strv_set_env(env, key_name, key);
	strv_set_env(env, value_name, value);
	strv_set_env(env, "GIT_CONFIG_COUNT", total);
}

/* Any other repository inside has an `origin` of its own. */
static void include_for(struct strv *env, const char *git_dir, const char *below, const char *file)
{
	auto_buf key = { 0 };

	buf_add_str(&key, "includeIf.gitdir:");
	for (const char *at = git_dir; *at; at++) {
		if (strchr("*?[\\", *at))
			buf_add_char(&key, '\\');
		/* A key cannot hold a line feed. */
		buf_add(&key, *at == '\n' ? "?" : at, 1);
	}
	buf_format(&key, "%s.path", below);
	add_git_setting(env, key.data, file);
}

static void add_to_path(struct strv *env)
{
	auto_strv folders = { 0 };

	strv_split(&folders, str_or(strv_get_env(env, "PATH"), ""), ':');
	strv_add_unique(&folders, CREDENTIALS_BIN_DIR);
	auto_free char *path = strv_join(&folders, ":");
	strv_set_env(env, "PATH", path);
}

void credentials_env(const struct session *session, const struct sandbox_settings *settings,
		     struct strv *env)
{
	const char *git_dir = workspace_git_inside(&session->space);

	add_to_path(env);
	include_for(env, git_dir, "", GATEWAY_INSIDE "/" GIT_CONFIG_FILE);
	include_for(env, git_dir, "/worktrees/*", GATEWAY_INSIDE "/" GIT_CONFIG_FILE);
	if (fs_has(session->space.dir, WORKSPACE_SIGNS)) {
		include_for(env, git_dir, "", GATEWAY_INSIDE "/" CREDENTIALS_SIGNING_CONFIG);
		include_for(env, git_dir, "/", GATEWAY_INSIDE "/" CREDENTIALS_SIGNING_CONFIG);
		include_for(env, session->space.dir, "/" WORKSPACE_MODULES "/",
			    GATEWAY_INSIDE "/" CREDENTIALS_SIGNING_CONFIG);
	}
	/* The host uploads them. LFS's own hook would fail for want of credentials. */
	if (uses_helper(settings))
		strv_set_env(env, "GIT_LFS_SKIP_PUSH", "1");
	if (credentials_check_gh(settings, NULL) == 0)
		gh_service_env(env);
}
