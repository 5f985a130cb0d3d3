#include "sessions/run/login.h"
#include "cmd/cli/args.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/context.h"
#include "cmd/ui/output.h"
#include "sessions/agents/api_key.h"
#include "sessions/config/settings.h"

static int login_command(const struct args *args, struct error *err)
{
	AUTO(agent_preset) preset = { 0 };
	AUTO(policy_flags) flags = { 0 };
	AUTO(context) context = { 0 };
	AUTO(config) config = { 0 };
	int status = 0;

	args_list(args, "allow-domain", &flags.lists[FLAG_ALLOW_DOMAIN]);
	args_list(args, "port", &flags.lists[FLAG_PORT]);
	if (context_open_store(&context, err) < 0 ||
	    settings_load(&context.store, NULL, &flags, &config, err) < 0 ||
	    agent_preset_find(config.agents, args_operand(args), &preset, err) < 0 ||
	    login_run(&context.store, &preset, &config, &status, err) < 0)
		return -1;
	if (status)
		return err_set(err, "the login of %s ended with status %d, so nothing was stored",
			       preset.name, status);
	output_line("Signed in to %s. Its sessions share this login, and can read it.",
		    preset.name);
	if (preset.login_power)
		output_note("It %s. Sessions made with --review do not get it.",
			    preset.login_power);
	if (agent_key_variable(&preset))
		output_note("While %s is set, they use that instead.", agent_key_variable(&preset));
	return STATUS_OK;
}

const struct command cmd_login = {
	.name = "login",
	.summary = "Sign in to an agent once for all sessions",
	.description = "Runs the agent's own login in a sandbox, and keeps it apart from the one "
		       "that the agent has on the host. Unlike an API key, a login can be read "
		       "inside the sessions that use it.",
	.examples = ARGV("sessions login claude"),
	.operand = OPERAND_AGENT,
	.options = OPTIONS({ .name = "allow-domain",
			     .value = VALUE_TEXT,
			     .value_name = "DOMAIN",
			     .repeats = true,
			     .help = "Let the login reach this domain too" },
			   { .name = "port",
			     .value = VALUE_TEXT,
			     .value_name = "[HOST:]INSIDE",
			     .repeats = true,
			     .help = "Let your browser reach a port of the login" }),
	.run = login_command,
};
