#include "cmd/ssh/forward.h"

#include <unistd.h>

#include "base/str.h"
#include "base/text.h"
#include "cmd/cli/commands.h"
#include "cmd/cli/help.h"
#include "cmd/ssh/fetch_host.h"
#include "cmd/ssh/list_hosts.h"
#include "cmd/ui/output.h"
#include "sessions/ssh/remote_end.h"
#include "sessions/ssh/remote_run.h"

static bool has_option(const char *const *words, const char *option)
{
	for (; *words && !str_eq(*words, "--"); words++) {
		const char *rest = str_after(*words, option);

		if (rest && (!*rest || *rest == '='))
			return true;
	}
	return false;
}

/* A job in the background that touched its terminal would be stopped. */
static bool is_in_background(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	return foreground > 0 && foreground != getpgrp();
}

/* ssh reads ahead, which would take the input of a shell's loop, or the keys meant for a pager. */
static bool may_read_input(const struct command *command, const char *const *words)
{
	if (!command || command->passes_status || str_in("/dev/stdin", words))
		return true;
	if (command_option_named(command, "yes"))
		return output_can_ask();
	return command == &cmd_send || command == &cmd_login || command == &cmd_notify;
}

static int send_away(const struct target_hosts *where, const struct command *command,
		     const char *const *words, struct error *err)
{
	bool foreground = !is_in_background();
	bool person = foreground && output_can_ask();
	/* A terminal there has one stream for both, so it takes a terminal for both here. */
	bool terminal = person && output_is_screen() && !has_option(words, "--json");
	auto_free char *traits = str_format("%s %s", person ? REMOTE_END_PERSON : "",
					    output_is_screen() ? REMOTE_END_SCREEN : "");
	auto_strv line = { 0 };
	int status = 0;

	target_hosts_add_words(where, &line);
	strv_add_all(&line, words);
	struct ssh_call call = {
		.host = where->hosts.items[0],
		.words = strv_argv(&line),
		.style = terminal ? SSH_TERMINAL : SSH_PIPES,
		.traits = traits,
		.missing_status =
			command && command->passes_status ? STATUS_NOT_STARTED : STATUS_FAILURE,
	};
	bool with_input = terminal || (foreground && may_read_input(command, words));
	return remote_run(&call, with_input, &status, err) < 0 ? -1 : status;
}

static int refuse_cd(const char *host, const char *session, struct error *err)
{
	auto_free char *name = text_shell_word(session);

	error_set(err, ERROR_USAGE, "`cd` cannot take your shell to another machine");
	error_append(err, "For a shell in the session: sessions --host %s exec %s -- sh", host,
		     name);
	return err_hint(err, "For its folder there:       sessions --host %s path %s", host, name);
}

static int run_from_here(struct target_hosts *where, const struct command *command,
			 const char *const *words, struct error *err)
{
	AUTO(args) args = { 0 };

	if (args_parse(command, words + 1, &args, err) < 0)
		return -1;
	if (args.wants_help) {
		help_command(command);
		return STATUS_OK;
	}
	if (command == &cmd_cd)
		return refuse_cd(where->hosts.items[0], args_operand(&args), err);
	if (target_hosts_add_given(where, &args, err) < 0)
		return -1;
	return command == &cmd_list ? list_hosts(where, &args, err) : fetch_host(where, &args, err);
}

int forward_run(struct target_hosts *where, const struct command *command, const char *const *words,
		struct error *err)
{
	bool several = where->hosts.len > 1;

	if (command == &cmd_fetch || command == &cmd_cd ||
	    (command == &cmd_list && (several || has_option(words, "--host"))))
		return run_from_here(where, command, words, err);
	if (several)
		return err_usage(err, "only 'list' takes more than one --host");
	return send_away(where, command, words, err);
}
