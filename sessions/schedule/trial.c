#include "sessions/schedule/trial.h"

#include "base/json.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "sessions/cleanup/decide.h"

static void bare_environment(const struct schedule_job *job, const struct strv *inherited,
			     struct strv *env)
{
	strv_set_env(env, "HOME", path_home());
	strv_set_env(env, "SHELL", "/bin/sh");
	strv_set_all_env(env, strv_argv(inherited));
	strv_set_all_env(env, strv_argv(&job->env));
}

static bool is_forges_answer(const char *reason)
{
	return str_in(reason, ARGV(verdict_name(KEEP_PR_OPEN), verdict_name(KEEP_NO_PR),
				   verdict_name(KEEP_PR_CLOSED), verdict_name(KEEP_NEW_COMMITS),
				   verdict_name(REMOVE_MERGED)));
}

static void read_verdicts(const cJSON *sessions, struct trial *trial)
{
	for (const cJSON *item = sessions->child; item; item = item->next) {
		const char *reason = str_or(json_get_string(item, "reason"), "");

		trial->answered += is_forges_answer(reason);
		if (str_eq(reason, verdict_name(KEEP_FORGE_UNKNOWN)))
			strv_add_unique(&trial->problems,
					str_or(json_get_string(item, "detail"), reason));
	}
}

void trial_run(const struct schedule_job *job, const struct strv *inherited, struct trial *trial)
{
	AUTO(proc_result) result = { 0 };
	auto_json cJSON *report = NULL;
	auto_error failure = { 0 };
	auto_strv env = { 0 };

	bare_environment(job, inherited, &env);
	/* Not --auto, which would not ask the forge about sessions that were used just now. */
	const struct proc_spec spec = {
		.argv = ARGV(job->program, "cleanup", "--all", "--dry-run", "--json"),
		.env = strv_argv(&env),
		.cwd = "/",
	};
	if (proc_run(&spec, &result, &failure) < 0) {
		strv_add(&trial->problems, failure.message);
		return;
	}
	json_parse(buf_str(&result.out), result.out.len, &report, NULL);
	const cJSON *sessions = json_get_array(report, "sessions");
	if (sessions)
		read_verdicts(sessions, trial);
	else
		strv_add(&trial->problems,
			 str_or(str_trim(buf_str(&result.diagnostics)), "cleanup gave no report"));
}

void trial_free(struct trial *trial)
{
	strv_free(&trial->problems);
}
