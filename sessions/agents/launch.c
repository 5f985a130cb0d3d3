#include "sessions/agents/launch.h"

#include <sys/random.h>

#include "base/buf.h"
#include "base/path.h"
#include "base/str.h"
#include "sessions/agents/home.h"
#include "sessions/config/config.h"

int agent_load(const struct session *session, struct agent *agent, struct error *err)
{
	AUTO(config) config = { 0 };

	if (agent_record_load(session->space.dir, &agent->record, err) < 0)
		return -1;
	if (!agent->record.agent)
		return 0;
	if (config_load(&config, err) < 0)
		return -1;
	return agent_preset_find(config.agents, agent->record.agent, &agent->preset, err);
}

void agent_free(struct agent *agent)
{
	agent_record_free(&agent->record);
	agent_preset_free(&agent->preset);
}

static bool resumes_by_id(const struct agent_preset *preset)
{
	return agent_mentions(&preset->resume, "${conversation}");
}

bool launch_resumes(const struct agent *agent)
{
	return agent->record.started && agent->preset.resume.len &&
	       (agent->record.conversation || !resumes_by_id(&agent->preset));
}

static const struct strv *prompt_args(const struct agent *agent)
{
	const struct agent_preset *preset = &agent->preset;

	return agent->record.headless && preset->headless_prompt.len ? &preset->headless_prompt
								     : &preset->prompt;
}

bool launch_types_prompt(const struct agent *agent)
{
	return agent->preset.resume_types_prompt && !agent->record.headless &&
	       launch_resumes(agent);
}

bool launch_takes_prompt(const struct agent *agent)
{
	return prompt_args(agent)->len > 0 && !launch_types_prompt(agent);
}

int launch_check(const struct agent *agent, const char *prompt, struct error *err)
{
	const struct agent_preset *preset = &agent->preset;

	if (agent->record.headless && !prompt) {
		error_set(err, ERROR_USAGE, "a headless agent needs something to do");
		return err_hint(err, "Add --prompt, or queue a message with `sessions send`.");
	}
	if (!prompt || launch_takes_prompt(agent))
		return 0;
	error_set(err, ERROR_USAGE, "the agent '%s' takes no prompt on its command line",
		  preset->name);
	if (preset->headless_prompt.len)
		return err_hint(err, "Add --headless, or type the prompt once it has started.");
	return err_hint(err, "Give its preset a \"prompt\" in the setting `agents`.");
}

/* Where a preset has no "--" before it, a prompt that starts with '-' would pass for an option. */
static void add_prompt(const struct strv *args, const struct agent_values *values,
		       struct strv *argv)
{
	bool options_ended = false;

	VEC_EACH(arg, args) {
		auto_free char *word = agent_expand(*arg, values);
		bool pads = !options_ended && **arg != '-' && *word == '-';

		strv_format(argv, "%s%s", pads ? " " : "", word);
		options_ended = options_ended || str_eq(*arg, "--");
	}
}

/* values->api is NULL unless the broker is in use. */
static void add_arguments(const struct agent *agent, bool is_confined,
			  const struct agent_values *values, struct strv *argv)
{
	const struct agent_preset *preset = &agent->preset;

	agent_expand_all(&preset->command, values, argv);
	agent_expand_all(agent->record.headless ? &preset->headless : &preset->interactive, values,
			 argv);
	if (is_confined)
		agent_expand_all(&preset->confined_args, values, argv);
	if (is_confined && agent->record.headless)
		agent_expand_all(&preset->confined_headless, values, argv);
	if (values->api)
		agent_expand_all(&preset->api.args, values, argv);
	strv_add_all(argv, strv_argv(&agent->record.args));
	agent_expand_all(launch_resumes(agent) ? &preset->resume : &preset->start, values, argv);
	if (values->prompt)
		add_prompt(prompt_args(agent), values, argv);
}

static void build(const struct session *session, const struct agent *agent, const char *prompt,
		  struct launch *launch)
{
	const struct agent_preset *preset = &agent->preset;
	const char *api = session->row.sandboxed ? agent_home_api(preset) : NULL;
	const char *home = session->row.sandboxed ? session->space.home : str_or(path_home(), "/");
	auto_free char *state = preset->state_dir ? path_join(home, preset->state_dir) : NULL;
	auto_free char *folder = workspace_start_folder(&session->space);
	const struct agent_values values = {
		.prompt = prompt,
		.conversation = agent->record.conversation,
		.tree = session->space.tree,
		.folder = folder,
		.home = home,
		.state = state,
		.api = api,
	};

	add_arguments(agent, session->row.sandboxed, &values, &launch->argv);
	strv_add(&launch->env, prompt ? LAUNCH_PROMPT_VARIABLE "=1" : LAUNCH_PROMPT_VARIABLE);
	agent_expand_all(&preset->env, &values, &launch->env);
	if (session->row.sandboxed)
		agent_expand_all(&preset->confined_env, &values, &launch->env);
	if (api)
		agent_expand_all(&preset->api.env, &values, &launch->env);
}

int launch_follow_up(const struct session *session, const char *prompt, struct strv *argv,
		     struct error *err)
{
	AUTO(launch) launch = { 0 };
	AUTO(agent) agent = { 0 };

	if (agent_load(session, &agent, err) < 0)
		return -1;
	if (!agent.record.agent)
		return err_set(err, "session '%s' has no agent", session->row.name);
	if (launch_check(&agent, prompt, err) < 0)
		return -1;
	build(session, &agent, prompt, &launch);
	strv_add_all(argv, strv_argv(&launch.argv));
	return 0;
}

/* A version 4 UUID, which is what the agents that let us choose demand. */
static int choose_conversation(struct agent_record *record, struct error *err)
{
	unsigned char bytes[16];
	auto_buf text = { 0 };

	if (getrandom(bytes, sizeof(bytes), 0) != (ssize_t)sizeof(bytes))
		return err_sys(err, "cannot choose an id for the conversation");
	bytes[6] = (bytes[6] & 0x0f) | 0x40;
	bytes[8] = (bytes[8] & 0x3f) | 0x80;
	for (size_t i = 0; i < sizeof(bytes); i++)
		buf_format(&text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "", bytes[i]);
	str_take(&record->conversation, buf_steal(&text));
	return 0;
}

/* Resuming a conversation in which nothing was said is an error, so hooks decide where they can. */
static bool counts_as_start(const struct session *session, const struct agent_preset *preset,
			    const char *prompt)
{
	bool has_hooks = session->row.sandboxed && preset->files.len;

	return !has_hooks || (prompt && !resumes_by_id(preset));
}

int launch_prepare(struct store *store, const struct session *session, struct agent *agent,
		   const char *prompt, struct launch *launch, struct error *err)
{
	struct agent_record *record = &agent->record;

	if (session->row.sandboxed && agent_home_prepare(store, session, &agent->preset, err) < 0)
		return -1;
	if (!launch_resumes(agent) && agent_mentions(&agent->preset.start, "${conversation}") &&
	    choose_conversation(record, err) < 0)
		return -1;
	if (record->started && !launch_resumes(agent) && agent->preset.resume.len)
		store_note(store, "%s never named its conversation, so it starts a new one.",
			   record->agent);
	build(session, agent, prompt, launch);
	record->started = record->started || counts_as_start(session, &agent->preset, prompt);
	str_set(&record->prompt, NULL);
	return agent_record_save(session->space.dir, record, err);
}

void launch_free(struct launch *launch)
{
	strv_free(&launch->argv);
	strv_free(&launch->env);
}
