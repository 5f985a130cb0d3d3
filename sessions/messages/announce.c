#include "sessions/messages/announce.h"

#include "base/fs.h"
#include "base/proc.h"
#include "base/str.h"
#include "sessions/config/config.h"
#include "worktree/git/git.h"

#define TIME_LIMIT_SECONDS "30"
#define GRACE_SECONDS "5"

static void describe(const struct session *session, const struct announcement *news,
		     struct strv *env)
{
	auto_free char *id = str_format("%lld", (long long)session->row.id);
	auto_free char *code = str_format("%d", news->exit_code);
	bool has_exited = news->status == SESSION_DONE || news->status == SESSION_FAILED;

	git_user_env(env);
	strv_set_env(env, "PWD", "/");
	strv_set_env(env, "SESSIONS_ID", id);
	strv_set_env(env, "SESSIONS_NAME", session->row.name);
	strv_set_env(env, "SESSIONS_STATUS", status_names[news->status]);
	strv_set_env(env, "SESSIONS_QUESTION", news->question);
	strv_set_env(env, "SESSIONS_EXIT_CODE", has_exited ? code : NULL);
	strv_set_env(env, "SESSIONS_REPO", session->row.repo_path);
	strv_set_env(env, "SESSIONS_PATH", session->row.tree);
}

int announce(const struct session *session, const struct announcement *news, struct error *err)
{
	AUTO(config) config = { 0 };
	auto_strv env = { 0 };

	if (config_load(&config, err) < 0)
		return -1;
	const char *command = news->ends_turn ? config.on_turn : config.on_status;
	if (!command)
		return 0;
	auto_close int null = open("/dev/null", O_RDWR | O_CLOEXEC);
	if (null < 0)
		return err_sys(err, "cannot open /dev/null");
	describe(session, news, &env);
	/* It outlives the supervisor, so another process has to keep its time. */
	const struct proc_spec spec = { .argv = ARGV("timeout", "-k", GRACE_SECONDS,
						     TIME_LIMIT_SECONDS, "/bin/sh", "-c", command),
					.env = strv_argv(&env),
					.cwd = "/" };
	return proc_start_daemon(&spec, (const int[]){ null, null, null }, err);
}
