#include "sessions/schedule/job.h"

#include "base/json.h"
#include "base/path.h"
#include "base/proc.h"
#include "base/str.h"
#include "base/text.h"
#include "sessions/cleanup/assess.h"

static const char *const system_folders[] = { "/usr/local/bin", "/usr/bin", "/bin", NULL };
/* Git, what it starts in order to reach a remote, and the programs that hold tokens. */
static const char *const tools[] = { "git", "git-lfs", "ssh", "gh", "glab", NULL };

/* Not the whole PATH: that may outgrow a crontab's line, or name a project's own folders. */
static int add_path(struct strv *env, struct error *err)
{
	auto_strv folders = { 0 };
	auto_strv needed = { 0 };
	auto_strv kept = { 0 };

	strv_split(&folders, str_or(getenv("PATH"), ""), ':');
	strv_add_all(&folders, system_folders);
	auto_free char *search = strv_join(&folders, ":");
	for (const char *const *tool = tools; *tool; tool++) {
		auto_free char *program = path_find_program(search, *tool);

		if (program)
			strv_add_owned(&needed, STEAL(program));
		else if (str_eq(*tool, "git"))
			return err_set(err, "git is in no folder of PATH: install it");
	}
	VEC_EACH(folder, &folders) {
		bool wanted = str_in(*folder, system_folders);

		VEC_EACH(program, &needed) {
			auto_free char *here = path_join(*folder, path_basename(*program));

			wanted |= str_eq(here, *program);
		}
		if (wanted)
			strv_add_unique(&kept, *folder);
	}
	auto_free char *path = strv_join(&kept, ":");
	strv_set_env(env, "PATH", path);
	return 0;
}

static int add_folder(struct strv *env, const char *variable, const char *fallback,
		      struct error *err)
{
	auto_free char *ours = path_xdg(variable, fallback, "sessions");

	if (!ours)
		return err_set(err, "there is no home folder: set HOME or %s", variable);
	auto_free char *folder = path_dirname(ours);
	strv_set_env(env, variable, folder);
	return 0;
}

static int check_plain(const char *text, struct error *err)
{
	auto_free char *shown = text_printable(text);

	if (!str_eq(shown, text))
		return err_set(err, "cannot schedule with '%s': rename it to plain text", shown);
	return 0;
}

int schedule_job_make(struct schedule_job *job, int64_t every, struct error *err)
{
	job->every = every;
	job->program = path_self();
	if (!job->program)
		return err_sys(err, "cannot find this program's own file");
	if (add_folder(&job->env, "XDG_DATA_HOME", ".local/share", err) < 0 ||
	    add_folder(&job->env, "XDG_CONFIG_HOME", ".config", err) < 0 ||
	    add_path(&job->env, err) < 0)
		return -1;
	VEC_EACH(setting, &job->env)
		if (check_plain(*setting, err) < 0)
			return -1;
	return check_plain(job->program, err);
}

void schedule_job_free(struct schedule_job *job)
{
	str_take(&job->program, NULL);
	strv_free(&job->env);
}

void schedule_entry_free(struct schedule_entry *entry)
{
	str_take(&entry->where, NULL);
}

static void bare_environment(const struct schedule_job *job, const struct strv *inherited,
			     struct strv *env)
{
	strv_set_env(env, "HOME", path_home());
	strv_set_env(env, "SHELL", "/bin/sh");
	strv_set_all_env(env, strv_argv(inherited));
	strv_set_all_env(env, strv_argv(&job->env));
}

int trial_here(struct store *store, struct trial *trial, struct error *err)
{
	AUTO(config) config = { 0 };
	AUTO(sessions) list = { 0 };
	AUTO(assessments) results = { 0 };

	if (config_load(&config, err) < 0 ||
	    sessions_load(store, &(struct session_filter){ 0 }, &list, err) < 0)
		return -1;
	assess(store, &list,
	       &(struct assess_request){
		       .fetch = FETCH_PRETEND, .config = &config, .thorough = true },
	       &results);
	VEC_EACH(result, &results) {
		trial->answered += result->forge_answered;
		if (result->details[KEEP_FORGE_UNKNOWN])
			strv_add_unique(&trial->problems, result->details[KEEP_FORGE_UNKNOWN]);
	}
	return 0;
}

void trial_run(const struct schedule_job *job, const struct strv *inherited, struct trial *trial)
{
	AUTO(proc_result) result = { 0 };
	auto_json cJSON *report = NULL;
	auto_error failure = { 0 };
	auto_strv env = { 0 };
	int64_t answered = 0;

	bare_environment(job, inherited, &env);
	const struct proc_spec spec = {
		.argv = ARGV(job->program, "schedule", "check", "--json"),
		.env = strv_argv(&env),
		.cwd = "/",
	};
	if (proc_run(&spec, &result, &failure) < 0) {
		strv_add(&trial->problems, failure.message);
		return;
	}
	json_parse(buf_str(&result.out), result.out.len, &report, NULL);
	const cJSON *problems = json_get_array(report, "problems");
	if (!problems || !json_get_int(report, "answered", &answered)) {
		strv_add(&trial->problems, str_or(str_trim(buf_str(&result.diagnostics)),
						  "the trial gave no report"));
		return;
	}
	trial->answered = (size_t)answered;
	for (const cJSON *problem = problems->child; problem; problem = problem->next)
		strv_add(&trial->problems, str_or(cJSON_GetStringValue(problem), ""));
}

void trial_free(struct trial *trial)
{
	strv_free(&trial->problems);
}
